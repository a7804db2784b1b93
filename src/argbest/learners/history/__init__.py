"""Learners for a new scenario that is like the rows, and the prior that they fit to them."""
