"""Go in the terminal."""
