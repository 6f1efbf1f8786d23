"""KataGo's networks: their files, their inputs, and Go as a worker with one sees it."""
