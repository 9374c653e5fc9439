"""Usage, early refusals, and what the terminal shows."""

import fcntl
import os
import pty
import struct
import sys
import termios
from contextlib import suppress
from pathlib import Path

import pytest

import stream_curate
from tests.support import Result, jsonl, record, records, run, start, write


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["--memory", "64MiB"], 2, "at least 128MiB"),
        (["--memory", "lots"], 2, "takes a size"),
        (["--workers", "0"], 2, "--workers"),
        (["--workers", "8"], 2, "Give --memory"),
        (["--max-record-size", "64MiB"], 2, "Give --memory"),
        (["--shard-size", "0"], 2, "--shard-size"),
        (["--name", "../x"], 2, "--name"),
        (["--preset", "x"], 2, "--preset"),
        (["--prompt-template", "x"], 2, "{problem}"),
        (["--encoding", "rot13"], 2, "--encoding"),
        (["--id-field", "a,"], 2, "field names"),
        (["--max-prompt-tokens", "5"], 2, "go together"),
        (["--tokenizer", "./no/such", "--max-prompt-tokens", "5"], 1, "--tokenizer"),
        (["--blocklist", "missing"], 1, "missing: No such file"),
        (["--blocklist", "hollow"], 1, "holds no files"),
        (["--blocklist", "-"], 1, "only once"),
        (["--eval", "missing"], 1, "missing: No such file"),
        (["--eval", "file"], 1, "no problems"),
        (["-", "missing\x1b[2J"], 1, "missing\\x1b[2J: No such file"),
        (["--scratch", "file/x"], 1, "Not a directory"),
        (["-o", "file"], 1, "is a file"),
        (["-o", "file/out"], 1, "Not a directory"),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, list) else "",
)
def test_what_is_wrong_is_refused_before_stdin_is_touched(arguments, status, message):
    write("file", "")
    os.mkdir("hollow")
    with write("stdin", records(3)).open("rb") as stdin, start("-o", "out", *arguments, stdin=stdin) as process:
        assert (process.wait(60), stdin.tell()) == (status, 0)
        assert message in process.stderr.read().decode()
    assert not Path("out").exists()


def test_the_size_that_a_refusal_names_is_enough():
    size = run("-o", "out", "--workers", "4", status=2).stderr.split("--memory ")[1].split(",")[0]
    run("-o", "out", "--workers", "4", "--memory", size, stdin=jsonl(records(1)))


def test_the_summary():
    done = run("build", "-o", "out", "-", stdin=jsonl([*records(2), record(5, answer=1), record(6, answer=2), b"# x"]))
    lines = [" ".join(line.split()) for line in done.stderr.splitlines()]
    assert lines[:5] == [
        "read 5",
        "kept 2",
        "malformed 3",
        "2 the answer is a number, not a string; see --coerce-answers",
        "1 not valid JSON: a comment",
    ]
    assert "out/data/deepscaler_curated.parquet" in done.stderr and "\r" not in done.stderr and not done.stdout


def on_a_terminal(stream, *arguments):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, 100, 0, 0))
    with start(*arguments, **{stream: theirs, "stderr": theirs}) as process:
        os.close(theirs)
        shown = b""
        with suppress(OSError):
            while data := os.read(ours, 4096):
                shown += data
    os.close(ours)
    return process.returncode, shown.decode()


def test_a_terminal_gets_a_bar_for_each_phase():
    status, shown = on_a_terminal("stderr", write("in", records(10)), "-o", "out")
    assert status == 0 and all(word in shown for word in ("Reading:", "Indexing:", "Writing:", "%|", "B/s"))
    assert on_a_terminal("stderr", "in", "-o", "quiet", "--quiet") == (0, "")


@pytest.mark.parametrize("arguments", [[], ["-o", "out"]])
def test_a_terminal_on_stdin_gets_usage(arguments):
    status, shown = on_a_terminal("stdin", *arguments)
    assert status == 2 and shown.startswith("usage:")


@pytest.mark.parametrize("command", ["build", "verify", "explain", "audit"])
def test_help_has_an_example_and_imports_nothing_heavy(command):
    done = run(command, "--help", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "example" in done.stdout and "argparse" in done.stderr
    assert "numpy" not in done.stderr and "pyarrow" not in done.stderr


def test_the_python_api():
    counts = stream_curate.curate(write("in", [record(1, "p"), record(2, "p")]), Path("out"))
    assert counts == Result().manifest["counts"] and counts["rejected"]["duplicate"] == 1
    with pytest.raises(stream_curate.CurateError, match="--overwrite"):
        stream_curate.curate("in", "out")
    with pytest.raises(TypeError, match="blocklists"):
        stream_curate.curate("in", "new", blocklists=["ids"])


def test_a_script_needs_no_main_guard():
    write("script.py", "import stream_curate\nprint(stream_curate.curate('-', 'out', workers=2)['kept'])")
    assert run("script.py", command=[sys.executable], stdin=jsonl(records(3))).stdout == "3\n"


@pytest.mark.parametrize("command", [["build", "-o", "out"], ["audit"]], ids=lambda command: command[0])
@pytest.mark.parametrize(
    "words",
    ["--eval a b", "--eval=a b", "in --eval a b", "--eval=a b in", "--eval a --eval a b", "--eval a b --memory 1GiB"],
)
def test_an_input_right_after_an_eval_file_is_refused(command, words):
    message = run(*command, *words.split(), status=2).stderr
    assert "--eval takes one file, so b would be an input" in message and "put inputs first" in message
    assert not Path("out").exists()


@pytest.mark.parametrize("words", ["in --blocklist ids more", "in --blocklist=ids more", "--eval a -"])
def test_other_stray_inputs_are_refused(words):
    assert "would be an input" in run("-o", "out", *words.split(), status=2).stderr


@pytest.mark.parametrize(
    "words",
    [
        "in --eval a --blocklist ids",
        "--eval=a --blocklist=ids in",
        "--eval a --blocklist ids in",
        "--blocklist ids --eval a -q in",
        "--blocklist ids --eval a -- in",
    ],
)
def test_an_input_in_any_other_place_is_read(words):
    problem = "How many primes lie between 1000 and 1100?"
    write("in", [*records(2), record(2, problem)])
    write("a", [record(0, problem)])
    write("ids", "1\n")
    run("-o", "out", *words.split())
    assert Result().reasons == {2: "blocklisted", 3: "contaminated"}


NAME = "a\nforged"


@pytest.mark.parametrize(
    ("content", "arguments"),
    [
        (None, [NAME, "-o", "out"]),
        (None, ["in", "-o", "out", "--recipe", NAME]),
        (None, ["in", "-o", "out", "--eval", "in", NAME]),
        (None, ["in", "-o", NAME]),
        (None, ["in", "-o", "out", "--tokenizer", NAME, "--max-prompt-tokens", "9"]),
        (None, ["verify", NAME]),
        (None, ["explain", NAME, "1"]),
        (None, ["audit", NAME]),
        ("", ["in", "-o", NAME]),
        ("", ["in", "-o", "out", "--eval", NAME]),
        ("99\n", ["in", "-o", "out", "--blocklist", NAME]),
        ([{"question": "Why?"}] * 3, [NAME, "-o", "out"]),
        ([{"question": "Why?"}] * 3, ["in", NAME, "-o", "out"]),
        (records(3), ["audit", NAME]),
    ],
)
def test_a_line_break_in_a_name_is_spelled_out(content, arguments):
    write("in", records(3))
    if content is not None:
        write(NAME, content)
    done = run(*arguments, status=None)
    assert "a\\nforged" in done.stdout + done.stderr and NAME not in done.stdout + done.stderr


def test_rejects_keep_the_true_name():
    run(write(NAME, [record(1), record(2, answer="")]), "-o", "out")
    assert [reject["source"] for reject in Result().rejects] == [NAME]
