"""Decision-estimation coefficients: Hanneke & Wang's variant, and Foster et al.'s original."""
