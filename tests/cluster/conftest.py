# These take minutes, so only `make test-cluster` and `make test-slurm` run them, by name.
collect_ignore = ["test_launcher.py", "test_slurm.py"]
