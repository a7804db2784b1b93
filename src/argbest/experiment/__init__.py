"""A table of trials, the rules for asking and telling, and what can be said so far."""
