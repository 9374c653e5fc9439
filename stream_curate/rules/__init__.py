"""Why a record is rejected. `table.py` lists the rules in order."""
