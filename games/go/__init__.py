"""Go. A rollout reads as `board`, `policy`, `rollout`, `evaluator`; a game as `game`, `scoring`."""
