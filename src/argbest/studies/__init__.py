"""Live studies: an event log, the learner that follows it, and what can be said so far."""
