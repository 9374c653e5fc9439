"""Which field of a blocklist is the id."""

from collections.abc import Iterable

from stream_curate.read.batch import FieldPath
from stream_curate.read.fields import Fields, usual_paths
from stream_curate.units import clipped


class UnclearError(Exception):
    """Why a blocklist cannot be read for certain."""


def find_id(present: Iterable[FieldPath], fields: Fields) -> FieldPath | None:
    """The run's own id field, or else the one usual name for an id."""
    by_name = {".".join(path).strip().lower(): path for path in present}

    def among(paths: Iterable[FieldPath]) -> list[FieldPath]:
        return [by_name[name] for name in dict.fromkeys(".".join(path).lower() for path in paths) if name in by_name]

    own = among([*fields.id, ("id",)])
    if own:
        return own[0]
    usual = among([*usual_paths("id"), ("ids",)])
    return usual[0] if len(usual) == 1 else None


def require_id(present: Iterable[FieldPath], fields: Fields) -> FieldPath:
    if path := find_id(present, fields):
        return path
    names = clipped(", ".join(".".join(path) for path in present), 200)
    raise UnclearError(f"none of its fields ({names}) is clearly the id; --id-field can name it")
