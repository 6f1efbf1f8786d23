"""PUCT's constants. A utility runs from -1 to 1, and a little further in a game with a score."""

from typing import NamedTuple


class Settings(NamedTuple):
    """The defaults are those that KataGo found for Go (Wu 2019, and its KataGoMethods.md)."""

    exploration: float = 1.0
    exploration_growth: float = 0.45  # added to it for each factor of e in the visits past 500
    variance_scaling: float = 0.85  # how far it follows the spread of a node's utilities
    first_play_reduction: float = 0.2  # taken from an untried action's value; half at the root
    value_weighting: float = 0.25  # the power by which better children count for more
    noise_scale: float = 0.15  # a child this much worse loses most visits that its prior denies
    bias_correction: float = 0.45  # the share of a pattern's mean error that is taken back
    score_scale: float = 0.0  # a margin that is large; 0 in a game with no score
    static_score: float = 0.1  # the most utility for a margin,
    dynamic_score: float = 0.3  # and for one beyond what is expected
    standard_errors: float = 5.0  # in the lower bound by which a move is chosen
    virtual_loss: float = 0.3  # the share of a loss that an evaluation in flight counts as
    catch_up: float = 1.0  # 0 to search on below a child that other paths have visited more
    solve: float = 0.0  # 1 for the averages of `solver.py`, which need exact payoffs at the end
    gumbel: float = 0.0  # if not 0, search as in `gumbel.py`, among this many of the root's actions
