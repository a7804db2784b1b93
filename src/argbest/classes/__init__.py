"""What can be known about the means before the first pull."""
