"""Reading evaluation files, whatever their fields are called."""

from stream_curate.read.evals.files import EvalFile, EvalRecord, EvalSummary, read_evals

__all__ = ["EvalFile", "EvalRecord", "EvalSummary", "read_evals"]
