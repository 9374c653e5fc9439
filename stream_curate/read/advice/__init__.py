"""Working out, from a sample of records, the options that read them. The advice in errors and `inspect` share it."""
