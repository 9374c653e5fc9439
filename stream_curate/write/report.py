"""`report.html`: the build at a glance, in one file with no script and no request."""

import html
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from stream_curate.model.manifest import Manifest
from stream_curate.units import clipped, counted, printable
from stream_curate.write.folder import NEAR_MATCHES, REJECTS, WARNINGS
from stream_curate.write.tally import RIVAL_ANSWERS, Group, Sample, Tally

_MOST_ROWS = 100
_SECTION_BYTES = 80_000  # Escapes can make text ten times as long, and the page stays under 1 MB whatever it shows.
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"


def render_report(manifest: Manifest, tally: Tally, notable: Sequence[Group]) -> str:
    counts, name = manifest.counts, _text(manifest.options.name)
    body = [
        f"<h1>{name}</h1>",
        f"<p>{counted(counts.kept, 'row')} kept of {counted(counts.read, 'record')} "
        f"({counts.kept / counts.read:.1%}). Every other record is in <code>{REJECTS}</code>.</p>",
        _within_size(f'<p class="warning">Warning: {_text(clipped(text, 600))}</p>' for text in manifest.warnings[:10]),
        _flow(manifest),
        _inputs(manifest),
        _causes(manifest),
        _lengths(tally),
        _copies("Most repeated problems", tally, [group for group in notable if not group.conflicting]),
        _copies("Conflicting answers", tally, [group for group in notable if group.conflicting]),
        _leaks(manifest, tally),
        _doubts(manifest, tally),
        _rows(manifest, tally),
    ]
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        '<meta name="viewport" content="width=device-width, initial-scale=1"><link rel="icon" href="data:,">'
        f"<title>{name}</title><style>{Path(__file__).with_suffix('.css').read_text('utf-8')}</style></head>\n"
        f"<body>{''.join(body)}</body></html>\n"
    )


def _text(text: str) -> str:
    return html.escape("\n".join(map(printable, text.split("\n"))))


def _within_size(items: Iterable[str]) -> str:
    shown: list[str] = []
    size = 0
    for item in items:
        size += len(item.encode())
        if size > _SECTION_BYTES:
            return "".join(shown) + '<p class="soft">The rest is left out.</p>'
        shown.append(item)
    return "".join(shown)


def _section(title: str, note: str, *content: str) -> str:
    return f'<section><h2>{title}</h2><p class="soft">{note}</p>{"".join(content)}</section>\n'


def _table(header: Sequence[str], rows: Sequence[Sequence[str | int]]) -> str:
    def cell(tag: str, value: str | int, numeric: bool) -> str:
        content = f"{value:,}" if isinstance(value, int) else _text(clipped(value, 200))
        return f'<{tag} class="number">{content}</{tag}>' if numeric else f"<{tag}>{content}</{tag}>"

    def line(tag: str, row: Sequence[str | int]) -> str:
        return f"<tr>{''.join(cell(tag, v, isinstance(kind, int)) for v, kind in zip(row, rows[0], strict=True))}</tr>"

    if not rows:
        return ""
    lines = _within_size(line("td", row) for row in rows[:_MOST_ROWS])
    more = f'<p class="soft">The manifest has all {len(rows):,}.</p>' * (len(rows) > _MOST_ROWS)
    return f'<div class="scroll"><table>{line("th", header)}{lines}</table></div>{more}'


def _chart(bars: Iterable[tuple[str, str, int, int, str]], scale: int) -> str:
    """Each bar is a label, a colour, a grey lead-in, a length and a figure."""
    rows = (
        f'<span>{label}</span><div class="track"><i style="width:{lead / scale:.2%}"></i>'
        f'<i class="{colour if size else ""}" style="width:{size / scale:.2%}"></i></div>'
        f'<span class="number">{figure}</span>'
        for label, colour, lead, size, figure in bars
    )
    return f'<div class="chart">{"".join(rows)}</div>'


def _flow(manifest: Manifest) -> str:
    counts = manifest.counts
    left = counts.read
    bars = [("read", "", left, 0, f"{left:,}")]
    for reason, count in counts.rejected.items():
        left -= count
        bars.append((reason, "lost", left, count, f"−{count:,}" if count else "0"))
    bars.append(("<b>kept</b>", "kept", 0, left, f"<b>{left:,}</b>"))
    return _section("From read to kept", "Each record gets the first reason that applies.", _chart(bars, counts.read))


def _inputs(manifest: Manifest) -> str:
    reasons = [reason for reason, count in manifest.counts.rejected.items() if count]
    rows: list[tuple[str | int, ...]] = [
        (row.source, row.read, row.kept, *map(row.rejected.__getitem__, reasons)) for row in manifest.inputs
    ]
    return _section("Inputs", "", _table(["input", "read", "kept", *reasons], rows))


def _causes(manifest: Manifest) -> str:
    rows = list(manifest.malformed_causes.items())
    return _section("Malformed records", "", _table(["cause", "records"], rows)) if rows else ""


def _lengths(tally: Tally) -> str:
    sizes = +tally.prompt_sizes
    bars = ((f"up to {2**n:,}", "kept", 0, sizes[n], f"{sizes[n]:,}") for n in range(min(sizes), max(sizes) + 1))
    return _section(
        "Prompt lengths", "Kept rows, by the bytes of UTF-8 in the prompt.", _chart(bars, max(sizes.values()))
    )


def _place(sample: Sample) -> str:
    return f"id {_text(sample['id'])}, {_text(clipped(sample['source'], 200))} line {sample['line']:,}"


def _copies(title: str, tally: Tally, groups: Sequence[Group]) -> str:
    def article(group: Group) -> str:
        found = tally.groups[group.problem]
        answers = "".join(
            f'<p>answer <code><mark>{_text(copy["answer"])}</mark></code> <span class="soft">{_place(copy)}</span></p>'
            for copy in found["answers"].values()
        )
        return f"<article><b>{group.copies:,} copies</b><pre>{_text(found['problem'])}</pre>{answers}</article>"

    if not groups:
        return ""
    conflict = f"Every copy was rejected. These are the most repeated, with up to {RIVAL_ANSWERS} answers each."
    note = conflict if groups[0].conflicting else "Their answers agree, so all but the smallest id are duplicates."
    return _section(title, note, _within_size(map(article, groups)))


def _leaks(manifest: Manifest, tally: Tally) -> str:
    def article(leak: Sample) -> str:
        match = leak["match"]
        ours, theirs = _differences(leak["problem"], match["text"])
        return (
            f'<article class="pair"><div><p class="soft">{_place(leak)}</p><pre>{ours}</pre></div>'
            f'<div><p class="soft">{_text(clipped(match["file"], 200))} row {match["row"]:,}, '
            f"score {match['score']}</p><pre>{theirs}</pre></div></article>"
        )

    if not manifest.evals:
        return _section("Leaks", "No <code>--eval</code> file was given, so no problem was compared with a benchmark.")
    note = (
        "The first, each beside its evaluation problem, with the differences marked. "
        f"<code>{NEAR_MATCHES}</code> lists {counted(manifest.doubts.near_match, 'close call')} that stayed."
    )
    rows = [(found.file, found.problems, found.leaks) for found in manifest.evals]
    table = _table(["evaluation file", "problems", "leaks"], rows)
    return _section("Leaks", note, table, _within_size(map(article, tally.samples.get("leak", []))))


def _differences(left: str, right: str) -> Iterator[str]:
    from difflib import SequenceMatcher

    def marked(kind: str, words: list[str]) -> str:
        span = _text("".join(words))
        return span if kind == "equal" or not span.strip() else f"<mark>{span}</mark>"

    ours, theirs = (re.findall(r"[A-Za-z]+|\d+|\s+|.", text, re.DOTALL) for text in (left, right))
    changes = SequenceMatcher(None, ours, theirs, autojunk=False).get_opcodes()
    yield "".join(marked(kind, ours[start:stop]) for kind, start, stop, _, _ in changes)
    yield "".join(marked(kind, theirs[start:stop]) for kind, _, _, start, stop in changes)


def _doubts(manifest: Manifest, tally: Tally) -> str:
    doubts = manifest.doubts
    samples = tally.samples.get("unrewardable_label", []) + tally.samples.get("decayed_escape", [])
    rows = [(row["id"], row["detail"], row["answer"], row.get("repaired", "")) for row in samples]
    columns = 4 if doubts.repaired else 3
    note = (
        f"{counted(doubts.unrewardable_label, 'label')} that a correct response would not match "
        f"({doubts.repaired:,} repaired), and {counted(doubts.decayed_escape, 'problem')} with a decayed escape. "
        f"<code>{WARNINGS}</code> lists them all."
    )
    return _section(
        "Doubtful labels", note, _table(["id", "doubt", "answer", "repaired"][:columns], [r[:columns] for r in rows])
    )


def _rows(manifest: Manifest, tally: Tally) -> str:
    articles = (
        f'<article><p class="soft">index {index}, {_place(row)}</p><pre>{_text(row["prompt"])}</pre>'
        f"<p>ground truth <code>{_text(row['answer'])}</code></p></article>"
        for index, row in enumerate(tally.samples["row"][:5])
    )
    data_source = _text(clipped(manifest.options.data_source, 200))
    note = f"The first user messages. <code>data_source</code> is <code>{data_source}</code>."
    return _section("What the model will see", note, _within_size(articles))
