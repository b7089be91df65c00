"""Blocking HTTP calls that a timeout or `close` can walk away from.

A socket's own timeout restarts with every byte, and closing a socket does not wake its reader.
"""

import threading
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, InvalidStateError, wait
from contextlib import suppress
from typing import Any

from dreamhooks._models.failures import interrupted, timed_out
from dreamhooks._models.protocol import NO_USAGE, Reply, Request


class InFlight:
    def __init__(self) -> None:
        self._closed: Future[Any] = Future()

    def run(self, send: Callable[[Request], Reply], request: Request) -> Reply:
        if self._closed.done():
            raise interrupted(usage=NO_USAGE)
        outcome: Future[Reply] = Future()

        def call() -> None:
            try:
                outcome.set_result(send(request))
            except BaseException as error:
                outcome.set_exception(error)

        # A daemon thread, unlike an executor's, does not hold up the program's exit.
        threading.Thread(target=call, daemon=True).start()
        wait([outcome, self._closed], request.timeout, FIRST_COMPLETED)
        if outcome.done():
            return outcome.result()
        raise interrupted(usage=None) if self._closed.done() else timed_out(request.timeout)

    def close(self) -> None:
        with suppress(InvalidStateError):
            self._closed.set_result(None)
