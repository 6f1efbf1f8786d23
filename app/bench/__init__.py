"""Benchmarks, each of which can time a peer in the same run."""
