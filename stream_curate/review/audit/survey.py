"""Will verl load these files together, and score them?"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from stream_curate.errors import CurateError, DamagedScratchError
from stream_curate.passes.first_pass import build_index, scan_pieces
from stream_curate.passes.session import prepare
from stream_curate.read.cutter import Cutter
from stream_curate.read.inputs import InputSpec, find_inputs
from stream_curate.read.pieces import Piece
from stream_curate.read.sources import Source, find_lists
from stream_curate.recipe import Recipe
from stream_curate.review.audit.faults import AuditFinding, Faults
from stream_curate.review.audit.loading import Loader
from stream_curate.review.audit.mends import Mender
from stream_curate.review.audit.rows import LABEL, PROMPT, Inspector, Profile
from stream_curate.review.audit.rules import LenientPiece, apply_rules
from stream_curate.review.audit.types import Schemas
from stream_curate.review.findings import review_scratch
from stream_curate.runtime.tasks import Tasks
from stream_curate.units import MIB

CHECKS = (
    "unreadable",
    "columns",
    "types",
    "data_source",
    "mixed_scorers",
    "prompt",
    "labels",
    "duplicates",
    "conflicts",
    "leaks",
    "unfit",
    "near_duplicates",
    "unchecked",
)

_MOST_RUN_BYTES = 32 * MIB  # The survey of each piece needs room beside the scan.
_REPLACE = "Replace the file, or leave it out."


@dataclass(frozen=True)
class Audit:
    rows: int
    findings: list[AuditFinding]


def audit(
    files: Sequence[str],
    evals: Sequence[str] = (),
    memory: int | str = Recipe.memory,
    scratch: str | None = None,
    thorough: bool = False,
) -> Audit:
    recipe = Recipe(
        problem_field=".".join(PROMPT),
        answer_field=".".join(LABEL),
        number_records=True,
        optional_solution=True,
        coerce_answers=True,
        eval=evals,
        near_duplicates=thorough,
        drop_unfit=thorough,
        memory=memory,
        workers=1,
    )
    eval_sources = find_lists(recipe.evals)
    inputs = find_inputs(recipe.reading(files), eval_sources, check_splits=False)
    survey = _Survey()
    with review_scratch(scratch) as work:
        job, cutter = prepare(recipe, inputs, eval_sources, work)
        job = replace(job, budget=replace(job.budget, run_bytes=min(job.budget.run_bytes, _MOST_RUN_BYTES)))
        records = scan_pieces(Tasks(), job, survey.pieces(inputs, cutter), lambda piece, _: cutter.retire(piece))
        corpus = build_index(Tasks(), job, records, inputs)
        apply_rules(job, corpus, survey.faults)
        sources = {spec.source.name: spec.source for spec in inputs}
        mender = Mender(files, recipe, survey.profiles, lambda name: cutter.reader.sample(sources[name]))
        findings = mender.mended(survey.faults.listed(CHECKS), survey.faults)
    return Audit(sum(profile.rows for profile in survey.profiles.values()), findings)


class _Survey:
    """Looks at each piece on its way to the scan."""

    def __init__(self) -> None:
        self.faults, self.schemas = Faults(), Schemas()
        self.profiles: dict[str, Profile] = {}
        self._inspector = Inspector(self.faults)

    def pieces(self, inputs: Sequence[InputSpec], cutter: Cutter) -> Iterator[Piece]:
        for spec in inputs:
            self.faults.file = spec.source.name
            yield from self._file(spec.source, cutter.cut_unchecked(spec))  # Unusable rows are findings here.
        self.faults.file = None
        self.schemas.report(self.faults)
        self._inspector.finish()

    def _file(self, source: Source, pieces: Iterator[Piece]) -> Iterator[Piece]:
        profile = self.profiles[source.name] = Profile(can_be_read_again=source.size is not None)
        loader = Loader(source, self.faults)
        try:
            for piece in pieces:
                for batch, places in loader.read(piece):
                    self._inspector.inspect(batch, places, profile)
                yield LenientPiece(**vars(piece))
        except DamagedScratchError:
            raise
        except CurateError as error:
            profile.can_be_read_again = False
            detail = "a file is damaged or of another kind, and was not checked to its end"
            self.faults.add_unmendable("unreadable", detail, str(error), _REPLACE)
            return
        if profile.rows:
            self.schemas.add(source.name, loader.columns())
        else:
            self.faults.add_unmendable("unreadable", "a file with no rows does not load", source.name, _REPLACE)
