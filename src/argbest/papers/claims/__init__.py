"""The papers' results as experiments: a folder per paper, and a function per claim."""
