"""The dataset card. It claims only what the build checked."""

import json
import re
from collections.abc import Iterable, Sequence

from stream_curate.model.manifest import InputCounts, Manifest
from stream_curate.rules.table import RULES
from stream_curate.units import counted, printable
from stream_curate.write.folder import NEAR_MATCHES, REJECTS, REPORT, WARNINGS, data_files

_ROW_FORMAT = (
    ("`data_source`", "string", "picks verl's scorer"),
    ("`prompt`", "list of `{role, content}`", "one `user` message"),
    ("`ability`", "string", "`math`"),
    ("`reward_model`", "`{style, ground_truth}`", "`rule`, and the trimmed answer"),
    ("`extra_info`", "`{index, solution, source_id}`", "the position from 0, the solution as given, and the id"),
)


def render_card(manifest: Manifest) -> str:
    counts, options, files = manifest.counts, manifest.options, manifest.files
    parquet = data_files(manifest, ".parquet")
    total = InputCounts("", counts.read, counts.kept, counts.rejected)
    sections = [
        "\n".join(
            [
                "---",
                f"pretty_name: {_yaml(options.name)}",
                "task_categories:\n- text-generation\ntags:\n- math\n- reinforcement-learning\n- verl",
                "configs:\n- config_name: default\n  data_files:\n  - split: train\n    path:",
                *(f"    - {_yaml(name)}" for name in parquet),
                "---",
            ]
        ),
        f"# {_code(options.name)}",
        f"{counted(counts.kept, 'math problem')} for reinforcement learning with verl, kept from "
        f"{counted(counts.read, 'record')} by stream-curate {manifest.versions['stream-curate']}. "
        f"The JSONL under `data/` mirrors the parquet. `{REJECTS}` holds every other record with its reason, and "
        f"`{REPORT}` shows the build at a glance.",
        "## Rows",
        _table(("Column", "Type", "Value"), _ROW_FORMAT),
        f"Rows are in ascending order of id. `data_source` is {_code(options.data_source)}, and the message is "
        f"{_code(options.prompt_template)}.",
        "## Rules",
        "A rejected record has the first reason that applies. Problems and answers are compared as text, trimmed.",
        _table(
            ("Reason", "A record is rejected when", "Records"),
            ((f"`{rule.reason}`", rule.meaning, counts.rejected[rule.reason]) for rule in RULES),
        ),
        "## Inputs",
        _table(
            ("Input", "Read", "Kept", "Rejected"),
            (
                (
                    _cell(row.source) if row.source else "**Total**",
                    row.read,
                    row.kept,
                    row.read - row.kept,
                )
                for row in [*manifest.inputs, total]
            ),
        ),
        "## What was checked",
        "\n".join(f"- {claim}" for claim in _claims(manifest)),
        "## Files",
        _table(("File", "Bytes", "SHA-256"), ((_cell(name), f.bytes, f"`{f.sha256}`") for name, f in files.items())),
        "`stream-curate verify DIR` checks these, and the rows themselves.",
    ]
    return "\n\n".join(sections) + "\n"


def _claims(manifest: Manifest) -> Iterable[str]:
    options, doubts = manifest.options, manifest.doubts
    for found in manifest.blocklists:
        ids, records = counted(found.ids, "id"), counted(found.blocked, "record")
        yield f"The blocklist {_code(found.file)}, of {ids}, blocked {records}."
    if manifest.blocklists:
        fate = "were **not** removed" if options.keep_blocklisted_copies else "were removed too"
        yield f"Exact copies of blocked problems under other ids {fate}."
    for each in manifest.evals:
        yield (
            f"Against the {counted(each.problems, 'problem')} of {_code(each.file)}, "
            f"{counted(each.leaks, 'leak')} removed."
        )
    if manifest.evals:
        yield (
            f"`{NEAR_MATCHES}` lists {counted(doubts.near_match, 'close call')} that stayed. "
            "A translation or a thorough rewording would not have been found."
        )
    elif manifest.blocklists:
        yield "No evaluation file was given, so the rows were **not** compared with the text of any benchmark."
    else:
        yield "No blocklist or evaluation file was given, so the rows were **not** checked against any benchmark."
    if options.max_prompt_tokens:
        limit, tokenizer = options.max_prompt_tokens, _code(options.tokenizer or "")
        yield f"No prompt has over {limit:,} tokens for {tokenizer}, chat template included."
    yield (
        f"`{WARNINGS}` lists {counted(doubts.unrewardable_label, 'label')} that a correct response would not match "
        f"({doubts.repaired:,} repaired), and {counted(doubts.decayed_escape, 'problem')} with a decayed escape. "
        "Whether the answers are right was not checked."
    )
    for warning in manifest.warnings[:20]:
        yield f"**Warning:** {_code(warning.splitlines()[0])}"


def _yaml(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _code(text: str) -> str:
    """A code span that no text can end early, so that users' text is never read as Markdown or HTML."""
    text = printable(text) or " "
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if len(fence) > 1 else f"{fence}{text}{fence}"


def _cell(text: str) -> str:
    return _code(text).replace("|", "\\|")


def _table(header: Sequence[str], rows: Iterable[Sequence[str | int]]) -> str:
    lines = [header, ["---"] * len(header), *([f"{c:,}" if isinstance(c, int) else c for c in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
