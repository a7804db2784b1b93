"""Learners whose pulls are all decided before the first reward."""
