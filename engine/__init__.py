"""The algorithms, and the loop that drives them. Nothing here knows a particular game."""

from optimistree.engine.driver import Budget, drive
from optimistree.engine.inline import InlinePool
from optimistree.engine.models.compiled_environment import CompiledEnvironment
from optimistree.engine.models.compiled_game import CompiledGame
from optimistree.engine.models.contract import CHANCE, ProblemError
from optimistree.engine.models.copies import Simulator
from optimistree.engine.planning.op_mdp import OPMDP
from optimistree.engine.planning.opd import OPD
from optimistree.engine.planning.open_loop import KLOLOP, OLOP, HOOPlanner, UniformPlanner
from optimistree.engine.planning.plan import plan
from optimistree.engine.result import Candidate, Result
from optimistree.engine.uct.game_search import GameSearch, search
from optimistree.engine.uct.jobs import Shape
from optimistree.engine.uct.search import UCT, Choice
from optimistree.engine.uct.settings import Settings

__all__ = [
    "CHANCE",
    "KLOLOP",
    "OLOP",
    "OPD",
    "OPMDP",
    "UCT",
    "Budget",
    "Candidate",
    "Choice",
    "CompiledEnvironment",
    "CompiledGame",
    "GameSearch",
    "HOOPlanner",
    "InlinePool",
    "ProblemError",
    "Result",
    "Settings",
    "Shape",
    "Simulator",
    "UniformPlanner",
    "drive",
    "plan",
    "search",
]
