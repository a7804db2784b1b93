"""Learners that draw a shortlist of arms before the first pull, and have a fixed budget."""
