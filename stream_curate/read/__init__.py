"""From paths and pipes to batches of records, whatever their container."""
