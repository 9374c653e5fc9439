"""Counting the tokens of a prompt as the trainer does."""
