"""Planning with a model, for discounted rewards.

OLOP, HOO and uniform planning choose whole action sequences (`sequences`), which workers play
(`episodes`). OPD and OP-MDP choose states, which workers expand (`expansions`).
"""
