"""Optimising a function by splitting its domain into ever smaller cells.

Each method is one file, with two steps: `learn` from a value, and `plan` the next evaluations.
They share the cells (`tree.py`), heaps of leaves (`depth_heaps.py`) and ask and tell
(`optimizer.py`).
"""

from optimistree.engine.optimize.direct import DIRECT
from optimistree.engine.optimize.doo import DOO
from optimistree.engine.optimize.grid import Grid
from optimistree.engine.optimize.hoo import HOO
from optimistree.engine.optimize.optimizer import Optimizer, Optimum, Trials
from optimistree.engine.optimize.parameters import Log
from optimistree.engine.optimize.soo import SOO
from optimistree.engine.optimize.spaces import Partition
from optimistree.engine.optimize.stosoo import StoSOO
from optimistree.engine.optimize.zooming import Zooming

__all__ = [
    "DIRECT",
    "DOO",
    "HOO",
    "SOO",
    "Grid",
    "Log",
    "Optimizer",
    "Optimum",
    "Partition",
    "StoSOO",
    "Trials",
    "Zooming",
]
