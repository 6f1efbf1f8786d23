"""AlphaZero for Connect Four: Ray actors play, NumPy learns, and the result meets plain UCT."""

import argparse
import itertools
import time
from collections import deque

import numpy as np

from optimistree.engine import search, self_play
from optimistree.games import ConnectFour
from optimistree.workers import RayPool

SIZES = 84, 256, 128, 8  # the outputs are seven logits, and the mover's value
PLAYOUTS, BATCH = 48, 256  # for a move of self-play, and for a step of training
WINDOW, REUSE = 12, 4  # the rounds that are trained on, and how often each position is
dice = np.random.default_rng(0)


class Network:
    """It is the game's `evaluate`, and travels to the actors with its latest weights."""

    def __init__(self):
        self.weights = []
        for inputs, outputs in itertools.pairwise(SIZES):
            matrix = dice.normal(0, inputs**-0.5, (inputs, outputs))
            self.weights += [matrix.astype("f"), np.zeros(outputs, "f")]

    def __call__(self, planes):
        _, policy, value = self.forward(planes)
        second_moves = planes.sum(axis=(1, 2, 3)) % 2
        return policy, value * (1 - 2 * second_moves)  # the search wants player 0's payoff

    def forward(self, planes):
        layers = [planes.reshape(len(planes), -1)]
        for matrix, bias in zip(self.weights[:-2:2], self.weights[1:-2:2], strict=True):
            layers.append(np.maximum(layers[-1] @ matrix + bias, 0))
        out = layers[-1] @ self.weights[-2] + self.weights[-1]
        odds = np.exp(out[:, :7] - out[:, :7].max(axis=1, keepdims=True))
        return layers, odds / odds.sum(axis=1, keepdims=True), np.tanh(out[:, 7])

    def gradients(self, planes, policies, payoffs):
        """Of the policy's cross-entropy plus the value's squared error."""
        layers, policy, value = self.forward(planes)
        error = np.column_stack([policy - policies, 2 * (value - payoffs) * (1 - value**2)])
        found = []
        for layer, matrix in zip(layers[::-1], self.weights[-2::-2], strict=True):
            found = [layer.T @ error / len(planes), error.mean(axis=0), *found]
            error = error @ matrix.T * (layer > 0)
        return found


class Adam:
    def __init__(self, weights):
        self.weights, self.steps = weights, 0
        self.moments = [(np.zeros_like(each), np.zeros_like(each)) for each in weights]

    def step(self, gradients, rate):
        self.steps += 1
        rate *= (1 - 0.99**self.steps) ** 0.5 / (1 - 0.9**self.steps)
        for weight, gradient, (mean, square) in zip(
            self.weights, gradients, self.moments, strict=True
        ):
            gradient += 1e-4 * weight + 1e-12  # decay, and no slow subnormal numbers
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            weight -= rate * mean / (np.sqrt(square) + 1e-8)


def samples_of(games):
    """Each position, and its mirror image, with the search's policy and the mover's payoff."""
    planes = np.concatenate([game.positions for game in games])
    policies = np.array([policy for game in games for policy in game.policies], "f")
    payoffs = np.array(
        [game.outcome * (1 - 2 * who) for game in games for who in game.players], "f"
    )
    return (
        np.concatenate([planes, planes[..., ::-1]]).astype(np.int8),
        np.concatenate([policies, policies[:, ::-1]]),
        np.concatenate([payoffs, payoffs]),
    )


def train(network, pool, seconds, games_a_round):
    adam, rounds, start, total = Adam(network.weights), deque(maxlen=WINDOW), time.monotonic(), 0
    while (left := 1 - (time.monotonic() - start) / seconds) > 0:
        game = ConnectFour(evaluate=network, batch_size=128)
        games = list(self_play(game, games=games_a_round, playouts=PLAYOUTS, pool=pool))
        rounds.append(samples_of(games))
        planes, policies, payoffs = map(np.concatenate, zip(*rounds, strict=True))
        moves, total = sum(len(game.actions) for game in games), total + len(games)
        for rows in dice.integers(len(planes), size=(1 + REUSE * moves // BATCH, BATCH)):
            gradients = network.gradients(planes[rows].astype("f"), policies[rows], payoffs[rows])
            adam.step(gradients, rate=1e-4 + 2e-3 * left)
        print(f"{total:,} games, of {moves / len(games):.1f} moves in this round", flush=True)


def points_against_uct(network, side, seed):
    game = ConnectFour(batch_size=4)
    while game.outcome() is None:
        game.evaluate, playouts = (network, 100) if game.player() == side else (None, 2000)
        game.play(search(game, playouts=playouts, seed=seed).action)
    return (1 + game.outcome() * (1 - 2 * side)) / 2


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=600, help="of training")
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--round", type=int, default=1024, help="games between new weights")
    parser.add_argument("--match", type=int, default=200, help="games against UCT")
    options = parser.parse_args()
    network = Network()
    with RayPool(options.workers) as pool:
        train(network, pool, options.seconds, options.round)
    points = sum(points_against_uct(network, seed % 2, seed) for seed in range(options.match))
    print(f"100 visits against UCT's 2,000: {points} of {options.match}")
