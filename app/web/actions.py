"""What the page can ask for, and how each request is done."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, TypeAdapter

from optimistree.app.common.options import RulesName
from optimistree.app.common.saves import new_game
from optimistree.app.web import store
from optimistree.app.web.count import count_of
from optimistree.app.web.game_file import GameFile
from optimistree.app.web.match import Match
from optimistree.app.web.shared_state import SharedState
from optimistree.app.web.study import Study
from optimistree.games.go import Rules
from optimistree.games.go.player.levels import NETWORK_LEVEL, top_level
from optimistree.games.go.records.sgf_files import Node
from optimistree.games.go.review.notes import set_comment
from optimistree.games.go.rules.game import Edit
from optimistree.games.go.rules.notation import Side, Vertex, other, parse_move
from optimistree.games.go.rules.rule_sets import RULES

Level = Annotated[int, Field(ge=1, le=NETWORK_LEVEL)]


class StaleError(Exception):
    """A request that was made of another game or node, as from a tab that had fallen behind."""


class NewGame(BaseModel):
    action: Literal["new"]
    size: int = 9
    colour: Side | Literal["both"] = "b"
    handicap: int = Field(default=0, ge=0)
    komi: float | None = None
    level: Level = NETWORK_LEVEL
    rules: RulesName = "chinese"


class Load(BaseModel):
    action: Literal["load"]
    key: str


class InGame(BaseModel):
    """It holds wherever the cursor has gone meanwhile, and whatever the engine has played."""

    game: str


class Plain(InGame):
    action: Literal["undo", "resign"]


class Step(InGame):
    action: Literal["step", "go_to_move", "switch_variation"]
    number: int


class GoTo(InGame):
    action: Literal["go_to", "retry"]
    target: int


class Choose(InGame):
    action: Literal["choose"]
    index: int


class Switch(InGame):
    action: Literal["analysing", "reviewing"]
    on: bool


class Region(InGame):
    action: Literal["region"]
    corners: tuple[str, str] | None


class Comment(InGame):
    action: Literal["comment"]
    node: int
    text: str


class AtNode(InGame):
    """It holds only while that node is shown."""

    node: int


class Here(AtNode):
    action: Literal["accept", "delete", "promote", "switch_side"]


class AtPoint(AtNode):
    action: Literal["play", "toggle", "black_stone", "white_stone"]
    point: str


class PlayOn(AtNode):
    action: Literal["play_on"]
    colour: Side
    level: Level


ACTION: TypeAdapter[Any] = TypeAdapter(
    Annotated[
        NewGame
        | Load
        | Plain
        | Step
        | GoTo
        | Choose
        | Switch
        | Region
        | Comment
        | Here
        | AtPoint
        | PlayOn,
        Field(discriminator="action"),
    ]
)


def new_file(terms: NewGame) -> GameFile:
    human: Side = "w" if terms.colour == "w" else "b"
    saved = new_game(terms.size, terms.handicap, terms.komi, human, RULES[terms.rules])
    if against_engine := terms.colour != "both":
        saved.set_level(terms.level)
    return GameFile.new(saved, against_engine=against_engine)


def act(shared: SharedState, asked: BaseModel, rules: Rules) -> None:
    """`rules` serve for a file that names none."""
    with shared.moving() if isinstance(asked, Step | GoTo) else shared.changing() as study:
        if isinstance(asked, InGame) and asked.game != shared.view["game"]:
            raise StaleError
        if isinstance(asked, AtNode) and asked.node != shared.view["node"]:
            raise StaleError
        top = top_level(shared.options.network)
        match asked:
            case NewGame():
                shared.replace(new_file(asked.model_copy(update={"level": min(asked.level, top)})))
            case Load() if asked.key != shared.file.key:
                shared.replace(store.load(asked.key, rules))
            case Choose():
                shared.file.choose(asked.index)
            case Switch(action="analysing"):
                shared.analysing = asked.on
            case Switch(on=True):
                study.start_review(by_rollouts=not shared.options.network)
            case PlayOn():
                study.play_on(asked.colour, min(asked.level, top))
            case _:
                _act_on_study(study, asked)
        shared.notice = ""


def _act_on_study(study: Study, asked: BaseModel) -> None:
    match asked:
        case Step():
            getattr(study, asked.action)(asked.number)
        case GoTo(action="go_to"):
            study.go_to(_node(study, asked.target))
        case GoTo():
            study.start_retry(_node(study, asked.target))
        case Switch() if study.review.running:
            study.review.end(stopped=True)
        case Region():
            study.region = asked.corners and _rectangle(study, *asked.corners)
        case Comment():
            set_comment(_node(study, asked.node), asked.text)
        case Plain(action="undo"):
            _match(study).undo()
            study.follow_match()
        case Plain():
            _match(study).resign()
        case Here(action="accept"):
            _match(study, shown=True).accept(count_of(study))
        case Here(action="switch_side"):
            study.set_up(Edit({}, other(study.side)))
        case Here():
            getattr(study, asked.action)()
        case AtPoint():
            _act_at_point(study, asked)


def _act_at_point(study: Study, asked: AtPoint) -> None:
    if asked.action == "play":
        study.play(parse_move(asked.point, study.shown.size))
    elif asked.action == "toggle":
        _match(study, shown=True).toggle(_vertex(study, asked.point))
    else:
        vertex, sign = _vertex(study, asked.point), 1 if asked.action == "black_stone" else -1
        study.set_up(Edit({vertex: 0 if study.shown.stones[vertex] == sign else sign}))


def _node(study: Study, number: int) -> Node:
    if number not in study.tree.nodes:
        raise StaleError
    return study.tree.nodes[number]


def _match(study: Study, *, shown: bool = False) -> Match:
    if study.match is None or (shown and study.match.node is not study.cursor):
        raise ValueError("this is no game against the engine")
    return study.match


def _vertex(study: Study, point: str) -> Vertex:
    if (vertex := parse_move(point, study.shown.size)) is None:
        raise ValueError("choose a point")
    return vertex


def _rectangle(study: Study, first: str, second: str) -> frozenset[Vertex]:
    corners = zip(_vertex(study, first), _vertex(study, second), strict=True)
    rows, columns = (range(min(ends), max(ends) + 1) for ends in corners)
    return frozenset((row, column) for row in rows for column in columns)
