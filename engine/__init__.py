"""The algorithms, and the loop that drives them. Nothing here knows a game."""

from optimistree.engine.driver import Budget, drive
from optimistree.engine.inline import InlinePool
from optimistree.engine.uct.jobs import Shape
from optimistree.engine.uct.search import UCT, Choice
from optimistree.engine.uct.settings import Settings

__all__ = ["UCT", "Budget", "Choice", "InlinePool", "Settings", "Shape", "drive"]
