"""Finding the rows that are evaluation problems."""
