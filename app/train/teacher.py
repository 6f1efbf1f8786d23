"""Model-labelled games, from a neural engine that answers KataGo's `kata-raw-nn`."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from optimistree.app.common.gtp_client import GtpClient, ProgramError
from optimistree.app.train.corpus import TURN, Played
from optimistree.games.go.rules.board import count_points
from optimistree.games.go.rules.game import COLOURS, Game, IllegalMoveError
from optimistree.games.go.rules.notation import format_move

SLIPS, SLIP_POWER = 0.1, 0.3  # a tree is full of poor moves, so some come from a flattened policy
ANSWER_POWER = 1.5


class Taught(NamedTuple):
    game: Game
    policies: list[NDArray[np.float64]]  # [point], before each move


def self_play(program: GtpClient, size: int, dice: np.random.Generator) -> Taught:
    """One game by the program's policy, until it would sooner pass."""
    game, policies = Game(size), []
    program.new_game(size, game.komi)
    while len(game.moves) < 2 * size**2:
        policy, side = _policy(program, game, int(dice.integers(8))), game.to_move
        if policy.sum() < 0.5:
            break
        move = game.move_at(_draw(policy ** (SLIP_POWER if dice.random() < SLIPS else 1), dice))
        try:
            game.play(side, move, recorded=True)
        except IllegalMoveError:  # its rules may allow suicide
            break
        program.send(f"play {side} {format_move(move)}")
        policies.append(policy)
    return Taught(game, policies)


def _policy(program: GtpClient, game: Game, symmetry: int) -> NDArray[np.float64]:
    words = program.send(f"kata-raw-nn {symmetry}").split()
    policy = np.zeros(count_points(game.size))
    try:
        start = words.index("policy") + 1
        grid = np.array(words[start : start + game.size**2], float)
        policy[game.points[::-1].ravel()] = np.nan_to_num(grid)  # NaN marks an illegal move
    except ValueError:
        raise ProgramError("gave no policy for kata-raw-nn") from None
    return policy


def labelled(taught: Taught, dice: np.random.Generator) -> Played:
    """Each call draws new answers, so that going over a game again still teaches something."""
    game = taught.game
    turns = [
        (game.point_of(move), _draw(policy**ANSWER_POWER, dice), COLOURS[side])
        for (side, move), policy in zip(game.moves, taught.policies, strict=True)
    ]
    return Played(game.size, np.array(turns, TURN))


def _draw(weights: NDArray[np.float64], dice: np.random.Generator) -> int:
    return int(dice.choice(len(weights), p=weights / weights.sum()))
