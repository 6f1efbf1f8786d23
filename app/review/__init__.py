"""Reviewing a game: `evaluation` searches it, `mistakes` ranks its moves, `notes` writes it up."""
