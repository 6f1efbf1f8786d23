"""Users' games and environments, in plain Python or compiled, as workers run them."""
