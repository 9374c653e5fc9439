"""The two passes, as steps from files to files, and what runs them."""
