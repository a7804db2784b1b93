"""The least expected pulls, as a constrained partially observed Markov decision process."""
