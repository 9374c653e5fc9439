"""Inputs that try to outgrow the memory budget. Each yields bytes, and `scale` 1 is its full size."""

import zlib
from itertools import islice

MANY = 10_000_000
OPTIONS = ("--max-malformed", "100%")  # Some cases are nearly all malformed, and must still be read to the end.
LIMIT = 4 * 2**20
GOOD = b'{"id": -1, "problem": "What is 2 + 2?", "answer": "4", "solution": ""}\n'
_HEADER = b"id,problem,answer,solution\n"


def _records(scale, id=lambda n: n, problem=lambda n: n, answer=lambda n: 7):
    template = b'{"id": %d, "problem": "What is the remainder of %d by 11?", "answer": "%d", "solution": ""}\n'
    lines = (template % (id(n), problem(n), answer(n)) for n in range(int(MANY * scale)))
    yield GOOD
    while block := b"".join(islice(lines, 10_000)):
        yield block


def one_problem(scale):
    return _records(scale, problem=lambda n: 0)


def one_problem_all_answers(scale):
    return _records(scale, problem=lambda n: 0, answer=lambda n: n)


def one_id(scale):
    return _records(scale, id=lambda n: 5)


def descending_ids(scale):
    return _records(scale, id=lambda n: MANY - n)


def clustered_ids(scale):
    return _records(scale, id=lambda n: (n // 50_000 % 7 << 60) + n * 7919 % 1_000_003)


def long_ids(scale):
    """Rare ids at the limit widen every key."""
    for number, block in enumerate(_records(scale / 10)):
        yield block + GOOD.replace(b"-1", b'"%b%06d"' % ("😀".encode() * 250, number))


def blocklisted(scale):
    """To go with `blocklist`."""
    return _records(scale / 5, id=lambda n: n * 7919 % 10_000_019)


def blocklist(scale):
    for start in range(0, int(MANY * scale), 10_000):
        yield b"".join(b"%d\n" % (n * 104729 % 20_000_003) for n in range(start, start + 10_000))


def nearly_all_malformed(scale):
    for n in range(int(MANY * scale) // 200):
        yield GOOD.replace(b"2 + 2", b"%d" % n) + (GOOD[:40] + b"\n" + GOOD.replace(b'"4"', b"4")) * 49 + b"\xff\n"


def records_near_the_limit(scale):
    """Plain text, text that Python stores at four bytes a character, all escapes, and not UTF-8."""
    fillings = [b"x" * 100, b"x" * 96 + "😀".encode(), b"\\\\" * 50, b"\\u0001" * 16 + b"four", b"\xff" * 100]
    yield GOOD
    for n in range(max(10, int(250 * scale))):
        text = fillings[n % 5] * (LIMIT // 100 - 2)
        fields = (b" %d %b " % (n, text), b"") if n % 2 else (b"%d" % n, text)
        yield b'{"id": %d, "problem": "%b", "answer": "1", "solution": "%b"}\n' % (n * 37 % 101, *fields)


def very_many_values(scale):
    yield GOOD
    for item in [b"[[0.5]],", b"{},", b"NaN,"] * max(1, int(10 * scale)):
        many = b"[" + item * (LIMIT // len(item) - 50) + b"0]"
        yield from (
            GOOD[:-2] + b', "extra": %b}\n' % many,
            GOOD.replace(b'"4"', many),
            GOOD[:-2] + b', "cut": %b\n' % many[:-1],
        )


def control_characters(scale):
    """Every byte takes six in JSON. Some lines fit a slice of the output alone, and some in numbers."""
    for n in range(max(60, int(3000 * scale))):
        text = b"%d%b." % (n % 7, b"\\u0001" * (600_000 if n % 30 == 29 else 50_000))
        yield b'{"id": %d, "problem": "%b", "answer": "1", "solution": ""}\n' % (n, text)


def own_instructions(scale):
    """Every problem is rewritten as its row is, and every label is doubtful."""
    line = b'{"id": %d, "problem": "%bWhat is %d? Put your answer in \\\\boxed{}.", "answer": "$7$", "solution": ""}\n'
    sizes = [1] * int(1_000_000 * scale) + [50] * int(600_000 * scale) + [1000] * int(40_000 * scale) + [380_000] * 6
    return (line % (n, b"Let x be. " * size, n) for n, size in enumerate(sizes))


def sparse_columns(scale):
    """Lines of one shape, in which every empty object takes a place in seven columns."""
    line = GOOD[:-2] + b', "extra": [%b]}\n'
    yield line % b'{"a":"","b":"","c":"","d":"","e":"","f":"","g":""}'
    yield from [line % (b"{},             " * 500 + b"{}")] * max(2000, int(20_000 * scale))


def tiny_lines(scale):
    yield GOOD + b"x\n{}\n" * int(MANY * scale / 5)


def endless_line(scale):
    yield GOOD + b'{"id": 1, "problem": "'
    yield from (b"x" * 10**6 for _ in range(max(200, int(1000 * scale))))
    yield b'"}\n'


def endless_element(scale):
    yield b"[" + GOOD + b","
    yield from (block.removeprefix(GOOD) for block in endless_line(scale))
    yield b"]"


def deep_nesting(scale):
    yield GOOD
    for _ in range(max(5, int(1000 * scale))):
        yield GOOD[:-2] + b', "extra": ' + b"[" * 100_000 + b"]" * 100_000 + b"}\n"
    yield b"[" * (LIMIT - 1) + b"\n"


def bomb(scale):
    """gzip of about a thousand times its size: blank lines, then one line with no end."""
    yield zlib.compress(GOOD + b"\n" * 10**6, wbits=31)
    yield zlib.compress(b" " * 10**7, wbits=31) * max(20, int(1000 * scale))


def csv_quotes(scale):
    """Cells that are all quotes, all line breaks or all delimiters, up to the limit and over it."""
    yield _HEADER
    for n in range(max(10, int(200 * scale))):
        text = [b'""', b"\n", b",", b'"",', b"\xff\r"][n % 5]
        yield b'%d,%d,1,"%b"\n' % (n, n, text * ((LIMIT if n % 3 else 3 * LIMIT) // len(text) - 50))
        yield b"%d,%d,1,%b\n" % (n, n, b',""' * (LIMIT // 3 - 50))


def csv_wide_and_broken(scale):
    """Each broken row takes a place in a thousand columns."""
    yield _HEADER[:-1] + b"".join(b",c%d" % n for n in range(1000)) + b"\n"
    yield b"1,What is 2 + 2?,4," + b"," * 1000 + b"\n"
    yield b"x\n" * int(MANY * scale / 10)


def long_flat_lists(scale):
    yield GOOD
    chat = b'[{"role": "user", "content": "%d"}, {"role": "assistant", "ids": [%b0]}]'
    for n in range(max(5, int(100 * scale))):
        yield GOOD.replace(b'"What is 2 + 2?"', chat % (n, b"0.5," * (LIMIT // 4 - 100)))


def one_arrow_batch(scale):
    """It is not compressed, and its rows suddenly grow."""
    import pyarrow as pa

    rows = max(1500, int(5000 * scale))
    solutions = pa.array(["s" * 200_000 * (n > rows // 3) for n in range(rows)])
    texts = pa.array(map(str, range(rows)))
    batch = pa.record_batch({"id": texts, "problem": texts, "answer": texts, "solution": solutions})
    with pa.ipc.new_stream(sink := pa.BufferOutputStream(), batch.schema) as writer:
        writer.write_batch(batch)
    yield sink.getvalue()


CASES = {
    case.__name__: case
    for case in (
        one_problem,
        one_problem_all_answers,
        one_id,
        descending_ids,
        clustered_ids,
        long_ids,
        blocklisted,
        nearly_all_malformed,
        records_near_the_limit,
        very_many_values,
        control_characters,
        own_instructions,
        sparse_columns,
        tiny_lines,
        endless_line,
        endless_element,
        deep_nesting,
        bomb,
        csv_quotes,
        csv_wide_and_broken,
        long_flat_lists,
        one_arrow_batch,
    )
}


def write(case, scale, path):
    with open(path, "wb") as file:
        file.writelines(case(scale))
    return path
