"""The Go player: its evaluator and search, the endgame, the clock and the levels."""
