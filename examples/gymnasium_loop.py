"""Balance CartPole by planning afresh at each step."""

import gymnasium

from optimistree.engine import plan
from optimistree.games import from_gymnasium

env = gymnasium.make("CartPole-v1", max_episode_steps=200)
env.reset(seed=1)
model = from_gymnasium(env)  # it follows `env`, and never disturbs it

total, done = 0.0, False
while not done:
    action = plan(model, algorithm="hoo", budget=3000, gamma=0.95, seed=int(total)).action
    _, reward, terminated, truncated, _ = env.step(action)
    total, done = total + reward, terminated or truncated
print(f"return: {total:g} of 200")
