"""Learners, one file each, in a folder per family. `registry` finds them by file name."""
