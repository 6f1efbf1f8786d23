"""The board in colour, with a panel beside it."""

from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from optimistree.app.common.diagram import diagram, last_stone
from optimistree.games.go import Game, Verdict
from optimistree.games.go.rules.handicap import star_points
from optimistree.games.go.rules.notation import COLUMNS, Vertex

WOOD = "on #d7af5f"
LINES = "#875f00"
STONES = {1: "#000000", -1: "#ffffff"}
LAST_MOVE, HINT = "bold #d70000", "bold #005fd7"


def has_colour(console: Console) -> bool:
    """Without colour the two sides' stones would look alike, so the board is drawn in letters."""
    return (
        bool(console.color_system) and not console.no_color and console.encoding.startswith("utf")
    )


def board_with_panel(
    console: Console, game: Game, panel: Text, verdict: Verdict | None, hint: Vertex | None
) -> RenderableType:
    if has_colour(console):
        board = _coloured_board(game, verdict, hint)
    else:
        board = Text(diagram(game, verdict.dead if verdict else None))
    layout = Table.grid(padding=(0, 3))
    layout.add_column(no_wrap=True)
    layout.add_row(board, panel)
    return layout


def win_rate_bar(win_rate: float, width: int = 20) -> Text:
    filled = round(win_rate * width)
    return Text.assemble(("━" * filled, "red"), ("━" * (width - filled), "green"))


def bracket(cells: list[Text], row: int, point: Vertex | None, style: str) -> None:
    """Mark the point if it is in this row, whose cells are gaps and points in turn."""
    if point is not None and point[0] == row:
        cells[2 * point[1]], cells[2 * point[1] + 2] = Text("(", style), Text(")", style)


def _coloured_board(game: Game, verdict: Verdict | None, hint: Vertex | None) -> Text:
    size, stones, stars = game.size, game.stones, star_points(game.size)
    marks = {last_stone(game): LAST_MOVE, hint: HINT}
    letters = Text(f"    {' '.join(COLUMNS[:size])}    ")
    lines = [letters]
    for row in reversed(range(size)):
        cells = [Text(" ")]
        for column in range(size):
            point = (row, column)
            owner = int(verdict.owners[point]) if verdict else 0
            stone = int(stones[point])
            if verdict and verdict.dead[point]:
                cells.append(Text("×", STONES[stone]))
            elif stone or owner:
                cells.append(Text("●" if stone else "·", f"bold {STONES[stone or owner]}"))
            else:
                cells.append(Text("╋" if point in stars else _crossing(size, point)))
            crowded = verdict or column == size - 1 or stone or stones[row, column + 1]
            cells.append(Text(" " if crowded else "─"))
        for marked, style in marks.items():
            bracket(cells, row, marked, style)
        lines.append(Text.assemble(f"{row + 1:3}", *cells, f"{row + 1:<3}"))
    board = Text("\n").join([*lines, letters])
    board.stylize_before(f"{LINES} {WOOD}")
    return board


def _crossing(size: int, point: Vertex) -> str:
    row, column = (0 if line == 0 else 2 if line == size - 1 else 1 for line in point)
    return ("└┴┘", "├┼┤", "┌┬┐")[row][column]
