"""slime reads only top-level keys, and hands `metadata` to a custom reward."""

from stream_curate.model.layouts.layout import ANSWER, Part, Row

ROW: Row = {"data_source": Part.DATA_SOURCE, "prompt": Part.MESSAGES, "label": ANSWER, "metadata": Part.INFO}
