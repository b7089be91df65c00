"""Asks a child process how near memories are to a query, so that this one never loads the model."""

import json
import queue
import subprocess
import threading
import time
from contextlib import suppress
from typing import IO, Any

from dreamhooks._core.detach import child_command
from dreamhooks._core.project import Project
from dreamhooks._store.notices import post_notice, withdraw_notice

_RETRY_SECONDS = 300
_MOST_QUERY_CHARS = 2_000  # more than the model reads
_FALLBACK = "Search goes by words alone."


def lines_of(stream: IO[bytes]) -> "queue.SimpleQueue[bytes]":
    """Its lines as they come, then b"". A pipe has no portable timeout, but a queue has."""
    lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def read() -> None:
        with stream:
            for line in stream:
                lines.put(line)
        lines.put(b"")

    threading.Thread(target=read, daemon=True).start()
    return lines


class Meaning:
    """Search by meaning, with one model.

    `patience` is the seconds that a search waits; a slower child goes on getting ready.
    """

    def __init__(self, project: Project, model: object, patience: float) -> None:
        self.model = model
        self.problem = ""  # why the last question got no answer
        self._project = project
        self._patience = patience
        self._child: subprocess.Popen[bytes] | None = None
        self._answers: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._is_behind = False
        self._retry_at = 0.0

    def cosines(self, query: str, ids: list[str], count: int) -> dict[str, float]:
        """The cosines of those memories and of the `count` nearest, by id. Empty when there is a `problem`."""
        if time.monotonic() < self._retry_at:
            return {}
        request = (
            json.dumps({"query": query[:_MOST_QUERY_CHARS], "ids": ids, "count": count}).encode() + b"\n"
        )
        try:
            answer = self._ask(request) or self._ask(request)  # an idle child has left
        except queue.Empty:
            self.problem = f"{_FALLBACK} The model is not ready yet."
            return {}
        except OSError as error:
            answer = {"problem": f"The model's process cannot be started: {error.strerror}."}
        if "cosines" not in answer:
            self._give_up(answer.get("problem", "The model's process ended without an answer."))
            return {}
        self.problem = ""
        with suppress(OSError):
            withdraw_notice(self._project, "semantic")
        return dict(answer["cosines"])

    def close(self) -> None:
        if child := self._child:
            child.kill()  # all that it writes is a cache, in transactions
            child.wait()
            with suppress(OSError):
                assert child.stdin
                child.stdin.close()
        self._child, self._is_behind = None, False

    def _ask(self, request: bytes) -> dict[str, Any]:
        """The child's answer, which is empty if it has ended. Raises queue.Empty while it is busy."""
        if not self._child:
            command = child_command("dreamhooks._search.semantic.child", self._project.root)
            self._child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            assert self._child.stdout
            self._answers = lines_of(self._child.stdout)
        if self._is_behind and "cosines" not in (late := self._receive(0)):
            return late
        with suppress(OSError):  # a child that failed has said why
            assert self._child.stdin
            self._child.stdin.write(request)
            self._child.stdin.flush()
        self._is_behind = True
        return self._receive(self._patience)

    def _receive(self, seconds: float) -> dict[str, Any]:
        line = self._answers.get(timeout=seconds)
        self._is_behind = False
        if not line.endswith(b"\n"):
            self.close()
            return {}
        return dict(json.loads(line))

    def _give_up(self, why: str) -> None:
        self.close()
        self.problem, self._retry_at = f"{_FALLBACK} {why}", time.monotonic() + _RETRY_SECONDS
        with suppress(OSError):
            post_notice(self._project, "semantic", self.problem)
