"""How promising each move looks before any rollout."""
