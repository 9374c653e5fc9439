"""`python -m stream_curate`."""

from stream_curate.cli.main import main

if __name__ == "__main__":
    main()
