"""Asks `my-model`, a program on this machine that reads a request as JSON and prints its answer."""

import json
import os
import shutil
import tempfile
from dataclasses import asdict

from dreamhooks._core.tokens import estimate_tokens
from dreamhooks._models.children import Children
from dreamhooks._models.options import BackendOptions
from dreamhooks._models.protocol import Backend, Reply, Request, Unavailable, Usage

RANK = 90


def suits(options: BackendOptions) -> bool:
    return False  # only when it is asked for by name


def create(options: BackendOptions) -> Backend:
    if not shutil.which("my-model"):
        raise Unavailable("my-model is not on the PATH.", "Install it, or choose another back end.")
    return ProgramBackend()


class ProgramBackend:
    name, payer, default_model, is_local = "program", "nobody (it runs here)", "default", True

    def __init__(self) -> None:
        self._children = Children()

    def complete(self, request: Request) -> Reply:
        sent = json.dumps(asdict(request))
        done = self._children.run(
            ["my-model"], stdin=sent, env=os.environ, cwd=tempfile.gettempdir(), timeout=request.timeout
        )
        if done.returncode:
            raise Unavailable(f"my-model ended with status {done.returncode}.", "Try it by hand.")
        return Reply(done.stdout, Usage(estimate_tokens(sent), estimate_tokens(done.stdout), 0.0))

    def close(self) -> None:
        self._children.close()
