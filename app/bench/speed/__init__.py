"""How fast one machine is, beside a peer in the same run."""
