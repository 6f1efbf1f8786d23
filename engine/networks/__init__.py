"""A neural network as a list of layers, and the ways to run one."""
