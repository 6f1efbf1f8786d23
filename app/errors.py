class UserError(Exception):
    """Something that the user can mend. The message says what, where and how; no traceback."""
