"""A worker's job for the open-loop planners: play a sequence of actions, and report each reward."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from optimistree.engine.kernels.jit import entry, portable
from optimistree.engine.loop.protocol import Arrays, Flag
from optimistree.engine.planning.model import SAMPLED, Model, Recipe


class Episodes(NamedTuple):
    action: NDArray[np.uint16]  # [job, step]
    seed: NDArray[np.uint64]  # [job]


class Rewards(NamedTuple):
    reward: NDArray[np.float64]  # [job, step]; after an episode's end, the scaled reward 0
    calls: NDArray[np.int32]  # [job] of the model; 0 if the job was stopped first


def blank_rewards(episodes: Episodes) -> Rewards:
    return Rewards(np.zeros(episodes.action.shape), np.zeros(len(episodes.seed), np.int32))


@portable
def play_episode(model: Model, episodes: Episodes, rewards: Rewards, job: int) -> None:
    model.begin_job(episodes.seed[job])
    model.restart()
    actions, gains, calls = episodes.action[job], rewards.reward[job], 0
    while calls < len(actions):
        gains[calls], done = model.step(actions[calls], SAMPLED)
        calls += 1
        if done:
            gains[calls:] = model.zero
            break
    rewards.calls[job] = calls


@entry
def _evaluate(model: Model, episodes: Episodes, rewards: Rewards, stop: Flag) -> None:
    model.begin_batch(episodes.seed[0])
    for job in range(len(episodes.seed)):
        if not stop[0]:
            play_episode(model, episodes, rewards, job)


class EpisodeEvaluator:
    def __init__(self, recipe: Recipe) -> None:
        self.runner = recipe.runner()

    def evaluate(self, position: Arrays, jobs: Arrays, stop: Flag) -> Arrays:
        rewards = blank_rewards(Episodes(*jobs))
        self.runner.run(_evaluate, position[0], 0, Episodes(*jobs), rewards, stop)
        return rewards
