"""`optimistree bench`: speed, scaling and strength."""
