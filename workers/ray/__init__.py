"""The pool of Ray actors. Nothing else imports Ray."""
