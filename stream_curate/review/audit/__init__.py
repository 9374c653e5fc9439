"""`audit`: whether verl will load anyone's files together, and score them."""
