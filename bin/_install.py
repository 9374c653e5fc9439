"""Make a private environment with the pinned dependencies, and those of one group in pyproject.toml."""

import fcntl
import signal
import subprocess
import sys
import tomllib
from pathlib import Path
from venv import create as create_venv


def install(name: str) -> None:
    root = Path(__file__).resolve().parent.parent
    venv, pins = root / f".venv-{name}", root / "requirements.lock"
    python, ready = venv / "bin" / "python", venv / "ready"
    settings = tomllib.loads((root / "pyproject.toml").read_text("utf-8"))
    packages = settings["project"]["dependencies"] + settings["dependency-groups"].get(name, [])
    if name in ("extras", "test"):
        packages += [package for extra in settings["project"]["optional-dependencies"].values() for package in extra]
    venv.mkdir(exist_ok=True)
    with (venv / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # Two commands of one pipeline start together.
        if python.exists() and ready.exists() and ready.stat().st_mtime >= pins.stat().st_mtime:
            return
        print(f"Setting up {venv.name}, once ...", file=sys.stderr)
        ready.unlink(missing_ok=True)
        if not python.exists():  # The Python that it was made from is gone.
            for link in venv.glob("bin/python*"):
                link.unlink()
        create_venv(venv, symlinks=True, with_pip=True)
        pip = [str(python), "-m", "pip", "--disable-pip-version-check", "--no-input", "--quiet"]
        subprocess.run([*pip, "install", "--constraint", pins.name, *packages], check=True, cwd=root)
        subprocess.run([python, "-m", "compileall", "-q", root / "stream_curate"], check=True)  # As pip would.
        ready.touch()


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends it without a traceback.
    try:
        install(sys.argv[1])
    except (OSError, subprocess.CalledProcessError) as error:
        cause = error if isinstance(error, OSError) else "see above"
        sys.exit(f"stream-curate: error: set-up failed ({cause}). It needs Python's venv module, and pip's index.")
