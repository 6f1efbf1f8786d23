"""Compiled environments for the planners, most with an optimal value that is known exactly."""
