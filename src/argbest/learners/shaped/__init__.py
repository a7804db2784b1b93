"""Learners for Lipschitz and single-peaked means, and the evidence they share."""
