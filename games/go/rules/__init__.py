"""The rules of Go: the compiled board, and a game with its history."""
