"""The external merge sort. It knows rows, keys and texts, and nothing of mathematics."""
