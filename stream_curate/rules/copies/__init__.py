"""Telling a problem in other words from a look-alike."""
