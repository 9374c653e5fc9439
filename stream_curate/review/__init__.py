"""Looking at a result: report, explain, verify and audit."""
