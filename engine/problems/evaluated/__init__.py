"""A user's game as a costly problem for PUCT, whose leaves the game's `evaluate` judges."""
