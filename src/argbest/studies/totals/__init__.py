"""Totals in place of single results: "560 of 10,000 today", or a count, a mean and an sd.

Arms are compared only within a period, so a drift common to all of them does no harm. A study that
has totals asks for no more single trials, and those that it has go on counting, each round as a
period. It returns to single trials once every total has been corrected to 0 trials. A study with a
covariate needs the noise "unknown", and the covariate in every total. From a sum of cross-products,
the covariance is (sum(x y) - n mean(x) mean(y)) / (n - 1).
"""
