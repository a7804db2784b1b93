"""Learners that assume nothing about how the arms' means are related."""
