"""UCT with RAVE and priors. Read `jobs`, `select` and `backup`, in that order."""
