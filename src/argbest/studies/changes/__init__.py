"""Changes to a running study: amendments, restarts, and withdrawing a verdict."""
