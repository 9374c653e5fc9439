"""Runs in the trainers' environment, and calls the functions of one module: a line of JSON in, and one out.

Nothing in this folder imports stream-curate, and nothing starts Ray.
"""

import importlib
import json
import os
import sys
import traceback

replies = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)  # The trainers print.
module = importlib.import_module(sys.argv[1])
for line in sys.stdin:
    function, arguments = json.loads(line)
    try:
        reply = {"result": getattr(module, function)(**arguments)}
        assert "ray" not in sys.modules or not sys.modules["ray"].is_initialized()
    except Exception:
        traceback.print_exc()
        reply = {}
    print(json.dumps(reply), file=replies, flush=True)
