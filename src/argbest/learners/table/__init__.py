"""Learners that take the truth to be one of the rows."""
