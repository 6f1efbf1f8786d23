"""Playing a board out: the policy, its shapes and tactics, and the count."""
