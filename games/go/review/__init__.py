"""Reviewing a game: `reviewer` chooses the `runs` of positions to search, `schedule` hands them to
workers, `mistakes` ranks the moves, and `notes` writes it up.
"""
