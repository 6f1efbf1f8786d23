"""What people touch: the command line, GTP, the terminal game, matches and benchmarks."""
