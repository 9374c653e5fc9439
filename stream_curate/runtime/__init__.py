"""What runs the steps: the memory budget, workers, and the folders and files that they work in."""
