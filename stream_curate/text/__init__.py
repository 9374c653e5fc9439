"""The only place that normalises text: spelling, wrappers, tokens and the values of answers."""
