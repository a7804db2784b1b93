"""Learners for means that are linear in the arms' features."""
