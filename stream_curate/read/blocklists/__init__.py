"""Reading the ids of a blocklist. One that is misread lets problems through, so any doubt is an error."""
