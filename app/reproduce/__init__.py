"""The tutorial's tables and figures. Each file has one, and `command.py` lists them."""
