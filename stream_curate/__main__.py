"""Where the command starts, whether as `stream-curate` or as `python -m stream_curate`."""

# The interpreter has loaded this half of `signal` already. The other half takes some milliseconds to import.
import _signal  # type: ignore[import-not-found]


def main() -> None:
    # Until the command has something to clean up, Ctrl-C should simply end it, without Python's traceback.
    if _signal.getsignal(_signal.SIGINT) is _signal.default_int_handler:
        _signal.signal(_signal.SIGINT, _signal.SIG_DFL)

    from stream_curate.cli.main import main

    main()


if __name__ == "__main__":
    main()
