"""The command, with buffers so small that a dozen records spill."""

from dataclasses import replace

from stream_curate.cli.main import main
from stream_curate.runtime import budget

plan = budget.plan
budget.plan = lambda *given: replace(plan(*given), run_bytes=2400, fan_in=2)
main()
