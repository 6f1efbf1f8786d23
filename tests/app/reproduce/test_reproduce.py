"""The command runs the quickest result. The others run here at small sizes."""

import json

import pytest
from programs import run

from optimistree.app.reproduce import (
    collapse,
    envelopes,
    many_arms,
    planning,
    regret,
    smoothness,
    trees,
)


def column(report, key, value):
    return {row[key]: row[value] for row in report.rows}


@pytest.mark.slow
def test_nine_cells_of_the_table_match_and_three_are_said_to_differ(tmp_path):
    done = run("reproduce", "losses", "--json", "--output", tmp_path / "new")
    rows = json.loads(done.stdout)["losses"]["rows"]
    others = {(row["method"], row["n"]): row["ours"] for row in rows if row["verdict"] != "matches"}
    assert len(rows) == 12
    assert others.pop(("DOO, 222|x-y|²", 150)) < 1e-14
    assert set(others) == {("uniform grid", 100), ("uniform grid", 150)}
    assert (tmp_path / "new" / "losses.png").read_bytes().startswith(b"\x89PNG")
    (mine := tmp_path / "reproduced" / "losses.png").parent.mkdir()
    mine.write_text("mine")
    output = run("reproduce", "losses", cwd=tmp_path).stdout
    assert ("9 of 12 cells match" in output, "losses-2.png" in output) == (True, True)
    assert mine.read_text() == "mine"


def test_a_wrong_name_is_a_usage_error_that_lists_the_names(tmp_path):
    done = run("reproduce", "table", cwd=tmp_path)
    assert (done.returncode, done.stdout, list(tmp_path.iterdir())) == (2, "", [])
    assert "'regret', 'many-arms'" in done.stderr


def test_regrets_stay_under_their_bounds():
    bounded = [row for row in regret.run(0, 1000, 4).rows if row["theory"] == "at most"]
    assert len(bounded) == 4
    assert all(0 < row["regret"] < row["figure"] for row in bounded)


def test_ucb_airs_regret_grows_faster_where_good_arms_are_rarer():
    slopes = [row["our slope"] for row in many_arms.run(0, 3000).rows if row["best mean"] == 1]
    assert 0.3 < slopes[0] < slopes[1] < slopes[2] < 1


def test_uct_collapses_and_the_planners_do_not():
    rows = collapse.run(0, deepest=8, limit=15_000).rows
    assert [row["UCT"] for row in rows] == [5, 12, 36, 150, 721, 14_385, None]
    assert all(row[name] <= 2 * row["2^D"] for row in rows for name in ("OPD", "OLOP", "HOO"))


def test_each_tree_leans_towards_the_maximum():
    assert all(row["% near"] > 15 for row in trees.run(0).rows)  # a grid would have 10


def test_the_envelopes_give_the_tutorials_dimension():
    ours = column(envelopes.run(0), "what", "ours")
    assert ours["dimension of the upper envelope"] == 1.5
    assert ours["dimension of the function"] == pytest.approx(4 / 3, abs=0.02)


def test_stosoo_finds_the_cusp_long_before_too_rough_a_hoo():
    losses = column(smoothness.run(0, 3000, 2), "method", "loss at 3,000")
    assert losses["StoSOO"] < 0.15 < 0.35 < losses["HOO, too rough: 1/4"]


def test_the_needles_stake_is_its_exact_loss_and_opd_has_the_theorems_slope():
    values = planning.needle([1, 0, 1], 2).action_values(planning.GAMMA)
    assert values[1] - values[0] == pytest.approx(planning.GAMMA**3 / 2 / (1 - planning.GAMMA))
    [opd, *_] = planning.run(0, 3000, 10).rows
    assert opd["our slope"] == pytest.approx(opd["theorem's slope"], abs=0.12)
