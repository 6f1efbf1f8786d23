import pytest
from boards import SETTLED, diagram, play, where
from programs import wait_until

from optimistree.engine import Budget, InlinePool
from optimistree.games.go import PlayerOptions
from optimistree.games.go.player.clock import Clock, Lag, TimeControl
from optimistree.games.go.player.player import Player, Request
from optimistree.games.go.player.scoring import judge
from optimistree.games.go.player.search import Techniques
from optimistree.games.go.rules.game import Game
from optimistree.games.go.rules.handicap import free_handicap
from optimistree.workers import Costs, SimulatedPool

ONE_DAME = """
    . . X * O O .
    . . X O O O O
    X X X O . O .
    . . X O O O O
    . o X X X O .
    X X X . X O O
    . . X X X O .
"""


def player_of(game, **options):
    return Player(game, PlayerOptions(**{"playouts": 2000, "seed": 1, **options}))


@pytest.mark.parametrize("side", ["b", "w"])
@pytest.mark.parametrize("playouts", [1, 30, 2000])
def test_passes_when_the_game_is_over(side, playouts):
    decision = player_of(diagram(SETTLED), playouts=playouts).think(side)
    assert (decision.move, decision.resigns) == (None, False)


@pytest.mark.parametrize("komi", [-20, 0.5, 20])
@pytest.mark.parametrize("passed", ["", "w pass"])
def test_takes_the_last_point_first_whoever_is_ahead(komi, passed):
    game = play(diagram(ONE_DAME, komi), passed)
    assert [player_of(game).think("b").move] == where(ONE_DAME, "*")


def test_does_not_end_an_open_game_that_komi_would_win():
    assert player_of(play(Game(9), "b pass")).think("w").move is not None


@pytest.mark.parametrize(("size", "stones"), [(5, 2), (7, 4), (9, 5), (9, 6), (9, 9), (13, 20)])
@pytest.mark.parametrize("level", [1, 6])
def test_neither_side_passes_in_the_opening_of_a_handicap_game(size, stones, level):
    game = Game(size, 0.5)
    game.place_handicap(free_handicap(size, stones))
    player = player_of(game, playouts=None, level=level)
    assert None not in [player.move(game.to_move).move for _ in range(size + 3)]


@pytest.mark.parametrize("stones", [5, 30])
@pytest.mark.parametrize("passed", ["", "b pass"])
def test_white_plays_against_stones_that_arrive_as_moves(stones, passed):
    game = Game(9, 0.5)
    for vertex in free_handicap(9, stones):
        game.play("b", vertex)
    assert player_of(play(game, passed), playouts=100).think("w").move is not None


def test_stops_soon_against_an_opponent_who_only_passes():
    player = player_of(Game(9), playouts=300)
    while not player.game.over:
        player.game.play("b", None)
        player.move("w")
    assert judge(player.game).lead == -88.5
    assert (player.game.stones != 0).sum() < 30


@pytest.mark.parametrize("size", [2, 3, 4, 5, 7, 9])
def test_self_play_ends_in_two_passes_on_a_settled_board(size):
    unsettled = []
    for seed in range(5):
        player = player_of(Game(size, 0.5), playouts=300, resign=False, seed=seed)
        while not player.game.over:
            assert len(player.game.moves) < 40 + 3 * size * size
            player.move(player.game.to_move)
        unsettled.append(judge(player.game).unsettled.mean())
    # Now and then the loser leaves a ko open, where every move would cost points.
    assert size < 5 or sorted(unsettled)[-2] <= 0.08


@pytest.mark.parametrize("side", ["b", "w"])
def test_takes_the_point_that_decides_life_and_death(side):
    picture = """
        . * . O X . .
        O O O O X . .
        X X X X X . .
        . X . X X X X
        X X X X O O O
        O O O O O . O
        . O . O . O .
    """
    assert [player_of(diagram(picture, komi=7.5)).think(side).move] == where(picture, "*")


@pytest.mark.parametrize(("komi", "win_rate"), [(-200, 1), (200, 0)])
def test_fights_for_points_in_a_decided_game_and_reports_the_true_win_rate(komi, win_rate):
    player = player_of(Game(9, komi))
    decision = player.think("b")
    assert decision.win_rate == player.analysis().best.win_rate == win_rate
    # Half of the value is the win, and the other half is still open.
    assert 0.05 < abs(player._search.tree.choices()[0].value - win_rate) < 0.25


@pytest.mark.parametrize("resign", [True, False])
def test_resigns_a_hopeless_game_if_allowed(resign):
    player = player_of(Game(7, komi=60), playouts=300, resign=resign)
    decisions = []
    while len(decisions) < 10 and not any(decision.resigns for decision in decisions):
        decisions.append(player.move("b"))
        player.move("w")
    assert decisions[-1].resigns == resign
    assert len(decisions) > 5


def test_a_move_gets_exactly_its_playouts_and_keeps_the_subtree():
    player = player_of(Game(9))
    assert [player.move(side).rollouts for side in "bw"] == [2000, 2000]
    assert player._search.tree.finished > 2000


@pytest.mark.parametrize(
    "change",
    [
        lambda game: setattr(game, "komi", 0.5),
        lambda game: play(game, "b A1"),
        lambda game: (game.undo(), game.undo(), play(game, "b A1")),
    ],
    ids=["komi", "two moves running", "undo"],
)
def test_the_tree_is_dropped_when_it_no_longer_fits_the_game(change):
    player = player_of(Game(9))
    for side in "bwb":
        player.move(side)
    change(player.game)
    player.think("w")
    assert player._search.tree.finished == 2000


def test_pondering_grows_the_tree_for_the_next_move():
    player = player_of(Game(9), ponder=True)
    player.move("b")
    player.ponder()
    wait_until(lambda: player._search.tree.finished > 2000)
    player.stop_pondering()
    player.game.play("w", player.game.move_at(player._search.tree.choices()[0].action))
    assert player.think("b").rollouts == 2000
    assert player._search.tree.finished > 2000


@pytest.mark.parametrize("playouts", [4, 30, 100])
def test_a_short_search_gives_no_figures(playouts):
    player = player_of(Game(9), playouts=playouts)
    assert (player.think("b").win_rate, player.analysis()) == (None, None)


def test_a_kept_subtree_gives_no_lead_from_a_few_new_rollouts():
    player = player_of(Game(9))
    player.move("b")
    player.study("w", Budget(rollouts=2))
    assert player._search.tree.finished > 200
    assert player.analysis() is None
    assert abs(player.full_analysis().black_lead) < 12


def test_figures_for_a_low_level_do_not_change_its_moves():
    def moves(shown):
        player = player_of(Game(7), playouts=None, level=5)
        for _ in range(8):
            player.move(player.game.to_move)
            assert not shown or player.full_analysis().visits == 200
        return player.game.moves

    assert moves(shown=True) == moves(shown=False)


def test_there_is_a_move_however_short_the_time():
    assert player_of(Game(19), playouts=None, seconds=1e-9).think("b").move is not None


@pytest.mark.parametrize(("rules", "cleanup"), [("tromp-taylor", False), ("chinese", True)])
def test_captures_dead_stones_before_passing_where_they_would_count(rules, cleanup):
    player = player_of(diagram(SETTLED, -20, rules), playouts=200)
    while not player.game.over:
        player.game.play("w", None)
        player.move("b", Request(cleanup=cleanup))
    assert not player.game.stones[where(SETTLED, "o")[0]]
    assert len(player.game.moves) <= 8


@pytest.mark.parametrize("rules", ["chinese", "aga", "new-zealand", "japanese"])
@pytest.mark.parametrize("komi", [-20, 20])
@pytest.mark.parametrize("playouts", [4, 300])
def test_captures_dead_stones_for_free_if_the_opponent_plays_on(rules, komi, playouts):
    game = play(diagram(SETTLED, komi, rules), "b pass w A7")
    player = player_of(game, playouts=playouts)
    while player.move("b").move is not None:
        game.play("w", None)
    left = (game.stones[:, :2] < 0).sum()
    assert (left, game.moves[-1]) == (2 if rules == "japanese" else 0, ("b", None))


def test_leaves_its_own_territory_alone_while_a_person_passes():
    game = play(diagram(SETTLED, rules="japanese"), "w pass")
    assert player_of(game).think("b").move is None


def test_never_passes_or_resigns_among_free_handicap_stones():
    player = player_of(Game(5), playouts=300)
    assert None not in [player.move("b").move for _ in range(9)]
    assert play(player.game, "w pass").handicap == 9


def test_does_not_resign_at_once_when_a_position_arrives_as_moves():
    game = Game(9)
    for vertex in free_handicap(9, 30):
        game.play("b", vertex)
    assert not player_of(game, playouts=500).think("w").resigns


def test_on_a_clock_a_clear_move_is_made_early_unless_the_time_would_be_lost():
    def seconds(control):
        player = Player(diagram(ONE_DAME), PlayerOptions(seed=1), pool=(pool := SimulatedPool(1)))
        player.think("b", Request(clock=Clock(control, Lag())))
        return pool.now()

    assert seconds(TimeControl(10)) < 0.75 * Clock(TimeControl(10), Lag()).allow(17, 49).usual
    assert 0.8 < seconds(TimeControl(0, 1, periods=3)) < 1


def test_dynamic_komi_does_not_make_a_search_wait_for_a_straggler():
    def rollouts(dynamic):
        costs = Costs(rollout=1e-3, stragglers=0.3, slowdown=1000)
        pool = SimulatedPool(16, threads=1, costs=costs, seed=1)
        options, techniques = PlayerOptions(seconds=0.5, seed=1), Techniques(dynamic_komi=dynamic)
        player = Player(Game(9), options, pool=pool, techniques=techniques)
        search = player._turn_to(network=False)
        search.go_to(search.root)
        search.run(InlinePool(), Budget(rollouts=2000))
        return player.think("b").rollouts

    assert rollouts(True) > 0.7 * rollouts(False) > 64


@pytest.mark.parametrize(("komi", "restarts"), [(7.5, False), (-40, True)])
def test_workers_start_again_only_when_the_extra_komi_changes(komi, restarts):
    class Counting(SimulatedPool):
        rounds = 0

        def begin(self, problem, position):
            self.rounds += 1
            super().begin(problem, position)

    pool = Counting(4, seed=1)
    player = Player(Game(9, komi), PlayerOptions(playouts=3000, seed=1), pool=pool)
    assert player.think("b").rollouts == 3000
    assert (pool.rounds > 1) == restarts
