"""Search over steps of reasoning, which a slow and unreliable model writes and judges."""

import asyncio
import random

from optimistree.engine import Attempts, search
from optimistree.workers import ThreadPool

START, GOAL, LONGEST = 3, 31, 6
OPERATIONS = {"add 1": (1, 1), "add 5": (1, 5), "subtract 2": (1, -2), "double": (2, 0)}


class MockModel:
    """In place of a language model's client. A few calls fail, and a few never return."""

    async def wait(self):
        luck = random.random()
        await asyncio.sleep(3600 if luck < 0.01 else 0.02)
        if luck > 0.97:
            raise ConnectionError("the server is busy")

    async def next_steps(self, text, count):
        await self.wait()
        number, chosen = last_number(text), random.choices(list(OPERATIONS.items()), k=count)
        return [f"{words} to get {number * times + plus}" for words, (times, plus) in chosen]

    async def score(self, text):
        await self.wait()
        return 0.8 / (1 + abs(last_number(text) - GOAL) / 8)


def last_number(text):
    return int(text.split()[-1])


model = MockModel()


class Reasoning:
    keep_states = True  # so the model is asked once for each node
    outcome_range = (0, 1)

    def __init__(self):
        self.text, self.steps = f"Reach {GOAL}. Start with {START}", 0

    async def actions(self):
        return sorted(set(await model.next_steps(self.text, 3)))

    async def more_actions(self, known):  # called as a node's visits grow
        return await model.next_steps(self.text, 2)

    def play(self, step):
        self.text, self.steps = f"{self.text}, {step}", self.steps + 1

    def player(self):
        return 0

    def outcome(self):
        solved = last_number(self.text) == GOAL
        return int(solved) if solved or self.steps == LONGEST else None

    @staticmethod
    async def evaluate(games):
        return None, await asyncio.gather(*(model.score(game.text) for game in games))


if __name__ == "__main__":
    attempts = Attempts(seconds=0.3, retries=2, skip=True)
    with ThreadPool(16) as pool:
        result = search(Reasoning(), playouts=3000, pool=pool, attempts=attempts, progress=True)
    print(*result.solution.actions, sep="\n")
    print(f"worth {result.solution.value:g}, after {result.spent} playouts")
    result.tree.save("steps.svg")
