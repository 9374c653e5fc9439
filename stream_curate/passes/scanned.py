"""What the scan has found, in one piece or in all. The coordinator adds these up without loading pyarrow."""

from dataclasses import dataclass, field

from stream_curate.model.manifest import ColumnType
from stream_curate.model.records import ValueKind
from stream_curate.read.intake import Intake
from stream_curate.sort.runs import Run

# A kept field gets the first of these types that can hold all its values, and else holds JSON text.
_COLUMN_TYPES: dict[ColumnType, set[ValueKind]] = {
    "string": {ValueKind.STRING},
    "integer": {ValueKind.INTEGER},
    "float": {ValueKind.INTEGER, ValueKind.FLOAT},
    "boolean": {ValueKind.BOOLEAN},
}


@dataclass
class Scanned:
    runs: list[Run] = field(default_factory=list)
    lines: int = 0  # This and the next are of one piece.
    intake: Intake = field(default_factory=Intake)
    kinds: set[tuple[str, ValueKind]] = field(default_factory=set)  # By kept field, in records that passed the scan.

    def column_type(self, name: str) -> ColumnType:
        seen = {kind for field_name, kind in self.kinds if field_name == name} - {ValueKind.NULL}
        return next((column for column, kinds in _COLUMN_TYPES.items() if seen <= kinds), "json")
