"""The earlier names of what is now in `parsing`, until their last callers have moved."""

from stream_curate.read.parsing import parse_record as judge
from stream_curate.read.parsing import too_large

__all__ = ["judge", "too_large"]
