"""Totals in place of single results: "560 of 10,000 today", or a count, a mean and an sd."""
