"""Matches between two GTP programs."""
