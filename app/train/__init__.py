"""`optimistree train`: Go's priors, from game records."""
