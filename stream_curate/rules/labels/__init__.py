"""Labels that a correct response would not match, and their repairs."""
