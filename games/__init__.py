"""Games and environments: their rules, rollouts and priors."""
