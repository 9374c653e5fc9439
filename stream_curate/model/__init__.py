"""The values that every other package passes around: ids, records, verdicts and the manifest."""
