# It takes minutes and needs a folder of wheels, so only `make test-cluster` runs it, by name.
collect_ignore = ["test_launcher.py"]
