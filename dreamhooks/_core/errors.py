"""Expected failures, and how a remedy is spelled for the place where it is read."""

import os


class DreamhooksError(Exception):
    """A failure the user can mend. Commands in the remedy are written `dreamhooks …`, in backticks."""

    exit_code = 1

    def __init__(self, problem: str, remedy: str = "") -> None:
        super().__init__(f"{problem} {remedy}".strip())
        self.problem = problem
        self.remedy = remedy


class UsageError(DreamhooksError):
    exit_code = 2


class StoreError(DreamhooksError):
    pass


class StoreDamaged(StoreError):
    pass


class StoreBusy(StoreError):
    pass


def spell(message: str, command: str = "") -> str:
    """One of our own messages with its commands respelled: plugin users have no `dreamhooks` on their PATH."""
    command = command or os.environ.get("DREAMHOOKS_COMMAND") or "dreamhooks"
    if command == "/dream":
        message = message.replace("`dreamhooks dream", "`/dream").replace("`dreamhooks run", "`/ctx-dream")
    return message.replace("`dreamhooks ", f"`{command} ")
