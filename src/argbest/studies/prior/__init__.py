"""Results that a study did not ask for: earlier measurements, and known scores."""
