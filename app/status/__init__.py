"""`optimistree status`: the health of a cluster."""
