"""`optimistree network`: the downloaded networks."""
