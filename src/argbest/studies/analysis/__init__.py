"""`analyze`: what results that were collected elsewhere show."""
