"""The tree that defeats UCT (Coquelin and Munos 2007), as a full binary tree.

`DeceptiveChain` ends an episode at a stop, which leaves a planner only D + 1 paths to try. Here
all 2^D paths have D steps and pay at the last, so finding the best one is a real search.
"""

from optimistree.engine import CompiledEnvironment
from optimistree.engine.checks import whole
from optimistree.engine.dice import Dice
from optimistree.engine.kernels.jit import entry, portable
from optimistree.games.environments.tabular import Floats

STOP, GO_ON = range(2)
STEPS, RUN = range(2)  # the state: the steps taken, and those before the first stop
DEPTH, CALLS, PRIZE = range(3)  # the constants; copies in one process count into the last two


class PaddedChain(CompiledEnvironment):
    def __init__(self, depth: int) -> None:
        constants = [whole("depth", depth), 0, 0]
        super().__init__([0, 0], actions=("stop", "go on"), step=step, constants=constants)

    @property
    def calls_to_the_prize(self) -> int | None:
        """The steps that planners in this process took, until the first to pay 1."""
        return int(self.recipe.constants[PRIZE]) or None


@portable
def payoff(run: float, depth: float) -> float:
    """The later the first stop, the less it pays; but never stopping pays most."""
    return 1.0 if run == depth else (depth - run - 1) / depth


@entry
def step(state: Floats, action: int, _: int, table: Floats, _dice: Dice) -> tuple[float, bool]:
    state[RUN] += action == GO_ON and state[RUN] == state[STEPS]
    state[STEPS] += 1
    table[CALLS] += 1
    if state[STEPS] < table[DEPTH]:
        return 0.0, False
    if state[RUN] == table[DEPTH] and not table[PRIZE]:
        table[PRIZE] = table[CALLS]
    return payoff(state[RUN], table[DEPTH]), True
