"""Bandits: the upper bounds that the other algorithms build on."""
