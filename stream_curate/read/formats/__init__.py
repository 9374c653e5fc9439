"""The containers that records come in. `table` lists them."""
