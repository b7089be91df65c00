"""Who asks for a change."""

from typing import Literal, NamedTuple

from dreamhooks._core.errors import DreamhooksError


class Actor(NamedTuple):
    role: Literal["user", "agent", "task", "import"]
    name: str  # the command, tool or task, as the ledger shows it
    run_by_user: bool = False  # for an import, which then restores approvals, pins and guards

    @property
    def speaks_for_user(self) -> bool:
        return self.role == "user" or self.run_by_user


class OnlyTheUser(DreamhooksError):
    """An agent asked for what only the user decides. Nothing was changed."""

    def __init__(self, remedy: str = "") -> None:
        super().__init__("Only the user decides this.", remedy)
