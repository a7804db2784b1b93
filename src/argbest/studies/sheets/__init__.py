"""Sheets to fill in at the bench, reading them back, and exports."""
