"""`optimistree review`: the report and the graph. The review itself is in `games/go/review`."""
