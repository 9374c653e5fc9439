"""Rows that a rule-based reward cannot teach from."""
