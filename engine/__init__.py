"""The algorithms, and the loop that drives them. Nothing here knows a particular game."""

from optimistree.engine.bandits import (
    KLUCB,
    MOSS,
    UCB1,
    UCBAIR,
    UCBV,
    EmpiricalKLUCB,
    EpsilonGreedy,
    Gittins,
    PerturbedLeader,
    Simulation,
    Softmax,
    Thompson,
    simulate,
)
from optimistree.engine.errors import ProblemError
from optimistree.engine.loop.attempts import Attempts
from optimistree.engine.loop.driver import Budget, drive
from optimistree.engine.loop.inline import InlinePool
from optimistree.engine.maximize_function import maximize, minimize
from optimistree.engine.optimize import (
    DIRECT,
    DOO,
    HOO,
    SOO,
    Grid,
    Log,
    Optimum,
    Partition,
    StoSOO,
    Trials,
    Zooming,
)
from optimistree.engine.plan_action import plan
from optimistree.engine.planning.op_mdp import OPMDP
from optimistree.engine.planning.opd import OPD
from optimistree.engine.planning.open_loop import KLOLOP, OLOP, HOOPlanner, UniformPlanner
from optimistree.engine.problems.compiled_environment import CompiledEnvironment
from optimistree.engine.problems.compiled_game import CompiledGame
from optimistree.engine.problems.contract import CHANCE
from optimistree.engine.problems.copies import Simulator
from optimistree.engine.result import Candidate, Result
from optimistree.engine.search_game import GameSearch, search
from optimistree.engine.uct.jobs import Shape
from optimistree.engine.uct.search import UCT, Choice
from optimistree.engine.uct.settings import Settings, TreePolicy

__all__ = [
    "CHANCE",
    "DIRECT",
    "DOO",
    "HOO",
    "KLOLOP",
    "KLUCB",
    "MOSS",
    "OLOP",
    "OPD",
    "OPMDP",
    "SOO",
    "UCB1",
    "UCBAIR",
    "UCBV",
    "UCT",
    "Attempts",
    "Budget",
    "Candidate",
    "Choice",
    "CompiledEnvironment",
    "CompiledGame",
    "EmpiricalKLUCB",
    "EpsilonGreedy",
    "GameSearch",
    "Gittins",
    "Grid",
    "HOOPlanner",
    "InlinePool",
    "Log",
    "Optimum",
    "Partition",
    "PerturbedLeader",
    "ProblemError",
    "Result",
    "Settings",
    "Shape",
    "Simulation",
    "Simulator",
    "Softmax",
    "StoSOO",
    "Thompson",
    "TreePolicy",
    "Trials",
    "UniformPlanner",
    "Zooming",
    "drive",
    "maximize",
    "minimize",
    "plan",
    "search",
    "simulate",
]
