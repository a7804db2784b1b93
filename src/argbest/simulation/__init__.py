"""Runs finished learners: the one loop, seeds, threads and summaries."""
