"""Bandits. Each policy is one file, and `policy.py` has the ask and tell that they share."""

from optimistree.engine.bandits.empirical_kl_ucb import EmpiricalKLUCB
from optimistree.engine.bandits.epsilon_greedy import EpsilonGreedy
from optimistree.engine.bandits.gittins import Gittins
from optimistree.engine.bandits.kl_ucb import KLUCB
from optimistree.engine.bandits.moss import MOSS
from optimistree.engine.bandits.perturbed_leader import PerturbedLeader
from optimistree.engine.bandits.policy import Policy
from optimistree.engine.bandits.simulator import Simulation, simulate
from optimistree.engine.bandits.softmax import Softmax
from optimistree.engine.bandits.thompson import Thompson
from optimistree.engine.bandits.ucb1 import UCB1
from optimistree.engine.bandits.ucb_air import UCBAIR
from optimistree.engine.bandits.ucb_v import UCBV

__all__ = [
    "KLUCB",
    "MOSS",
    "UCB1",
    "UCBAIR",
    "UCBV",
    "EmpiricalKLUCB",
    "EpsilonGreedy",
    "Gittins",
    "PerturbedLeader",
    "Policy",
    "Simulation",
    "Softmax",
    "Thompson",
    "simulate",
]
