"""Checks on the text of a row: evaluation leaks, labels and prompt length."""
