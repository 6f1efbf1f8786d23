"""How well Go is played: known positions, and games against itself."""
