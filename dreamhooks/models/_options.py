"""What a back end may consult to decide whether, and how, it can run."""

import os
from dataclasses import dataclass, field
from functools import cached_property

from dreamhooks.models._client import Login, client_login


@dataclass(frozen=True)
class BackendOptions:
    api_key: str = field(default="", repr=False)  # given to dreamhooks, not found lying around
    local_url: str = ""
    local_model: str = ""
    quick: bool = False  # for reports only: a remembered login will do

    @property
    def stray_key(self) -> str:
        return os.environ.get("ANTHROPIC_API_KEY", "").strip()

    @cached_property
    def login(self) -> Login:
        return client_login(remembered=self.quick)
