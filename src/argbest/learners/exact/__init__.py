"""Learners that follow a decision tree, for exact or nearly exact trials."""
