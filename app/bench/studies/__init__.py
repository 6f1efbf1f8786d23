"""What more cores bring, in rollouts and in strength."""
