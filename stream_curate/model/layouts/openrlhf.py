"""OpenRLHF needs the label as a top-level column, and spells the source's column without an underscore."""

from stream_curate.model.layouts.layout import ANSWER, Part, Row

ROW: Row = {"datasource": Part.DATA_SOURCE, "prompt": Part.MESSAGES, "label": ANSWER, "extra_info": Part.INFO}
