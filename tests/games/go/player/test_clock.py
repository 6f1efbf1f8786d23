"""Whole games against a server's clock, written here from the rules of each system."""

import math
import random

import pytest

from optimistree.games.go.player.clock import Clock, Lag, TimeControl

CONTROLS = {
    "absolute": TimeControl(300),
    "blitz": TimeControl(10),
    "canadian": TimeControl(30, 60, stones=10),
    "one stone": TimeControl(0, 5, stones=1),
    "byo-yomi": TimeControl(30, 10, periods=3),
    "fischer": TimeControl(20, increment=2, cap=30),
}


class Server:
    def __init__(self, control):
        self.control, self.left, self.count = control, control.main, 0

    def charge(self, seconds):
        control = self.control
        self.left -= seconds
        if self.left < 0 and not self.count and control.period:
            self.left, self.count = self.left + control.period, control.stones or control.periods
        while self.left < 0 and control.periods and self.count > 1:
            self.left, self.count = self.left + control.period, self.count - 1
        assert self.left >= 0, "lost on time"
        if self.count and (control.periods or self.count == 1):
            self.left, self.count = control.period, control.stones or self.count
        elif self.count:
            self.count -= 1
        self.left = min(self.left + control.increment, control.cap)


def play(control, moves, lag, told, seed=0):
    """Each move takes its usual time or all that it may. Returns the seconds of each."""
    dice, server, clock, spent = random.Random(seed), Server(control), Clock(control, Lag()), []
    for move in range(moves):
        if told and move:
            clock.correct(math.floor(server.left), server.count)
        allowance = clock.allow(max(81 - 2 * move, 25), 81)
        spent.append(dice.choice([allowance.usual, allowance.usual, allowance.most]) + 0.003)
        clock.spend(spent[-1])
        server.charge(spent[-1] + lag)
    return spent


@pytest.mark.parametrize("name", CONTROLS)
@pytest.mark.parametrize("told", [False, True], ids=["own clock", "time_left"])
def test_no_loss_on_time_to_an_opponent_who_plays_on(name, told):
    spent = play(CONTROLS[name], 150, lag=0.001, told=told)
    assert max(spent) < 0.35 * CONTROLS[name].main + CONTROLS[name].period
    assert sum(spent[:25]) > CONTROLS[name].main / 2


def test_sudden_death_leaves_some_thought_for_each_move_of_a_very_long_game():
    spent = play(CONTROLS["blitz"], 240, lag=0.001, told=False)
    assert min(spent) > 0.003 + 0.002  # its overhead, and some dozens of rollouts


@pytest.mark.parametrize("name", ["absolute", "canadian", "byo-yomi", "fischer"])
def test_lag_is_learned(name):
    assert len(play(CONTROLS[name], 120, lag=0.8, told=True)) == 120
    with pytest.raises(AssertionError, match="lost on time"):
        play(CONTROLS[name], 120, lag=0.8, told=False)


@pytest.mark.parametrize(("name", "share"), [("one stone", 5), ("byo-yomi", 10), ("canadian", 6)])
def test_overtime_is_used(name, share):
    late = play(CONTROLS[name], 100, lag=0.001, told=True)[50:]
    assert 0.8 * share < sum(late) / len(late) < share


def test_a_periods_time_is_not_worth_saving():
    assert not Clock(TimeControl(0, 30, periods=5), Lag()).allow(200, 361).saves
    assert Clock(TimeControl(0, 30, stones=5), Lag()).allow(200, 361).saves
