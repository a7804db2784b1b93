"""Best-arm identification that assumes nothing about how the arms' means are related."""
