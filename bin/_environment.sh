# Sourced by the commands beside it, which set $root. `use_environment NAME` sets $python to the interpreter of a
# private environment, and makes that first if it is missing or older than the pinned versions.
use_environment() {
    venv=$root/.venv-$1
    python=$venv/bin/python
    if ! [ -x "$python" ] || ! [ -f "$venv/ready" ] || [ "$root/requirements.lock" -nt "$venv/ready" ]; then
        for base in ${PYTHON:-} python3 python python3.14 python3.13 python3.12 python3.11 ""; do
            if [ -z "$base" ]; then
                echo "stream-curate: error: Python 3.11 or later was not found. Install it, or name it in \$PYTHON." >&2
                exit 1
            fi
            "$base" -c 'import sys; sys.exit(sys.version_info < (3, 11))' </dev/null >/dev/null 2>&1 && break
        done
        # stdin holds the user's data, and stdout is theirs too.
        "$base" "$root/bin/_install.py" "$1" </dev/null >&2 || exit 1
    fi
    PYTHONPATH=$root${PYTHONPATH:+:$PYTHONPATH}
    export PYTHONPATH
}
