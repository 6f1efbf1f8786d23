"""PUCT: the search for costly evaluations, such as those of a network."""
