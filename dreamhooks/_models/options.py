"""What a back end may consult to decide whether, and how, it can run."""

from dataclasses import dataclass, field
from functools import cached_property

from dreamhooks._models.client import Login, client_login
from dreamhooks._models.connection import Connection, connection_in


@dataclass(frozen=True)
class BackendOptions:
    api_key: str = field(default="", repr=False)  # given to dreamhooks, not found lying around
    api_url: str = ""
    local_url: str = ""
    local_model: str = ""
    folder: str = "."  # whose client settings apply
    quick: bool = False  # for reports only: a remembered login will do

    @cached_property
    def connection(self) -> Connection:
        return connection_in(self.folder)

    @cached_property
    def login(self) -> Login:
        return client_login(self.connection, remembered=self.quick)
