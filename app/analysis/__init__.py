"""`optimistree analysis`: the JSON protocol of KataGo's analysis engine."""
