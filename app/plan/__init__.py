"""`optimistree plan`."""
