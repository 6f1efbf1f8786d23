"""Reviewing a game: `reviewer` searches it, `mistakes` ranks its moves, `notes` writes it up."""
