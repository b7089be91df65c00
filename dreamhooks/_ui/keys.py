"""What one launch of the dashboard is known by: where it listens, and the tokens that open it."""

import hmac
import json
import os
import secrets
import time
from dataclasses import asdict, dataclass

from dreamhooks import __version__
from dreamhooks._core.files import read_small, replace_file
from dreamhooks._core.memory import digest
from dreamhooks._core.paths import data_dir
from dreamhooks._core.project import Project

HOST = "127.0.0.1"
TICKET_SECONDS = 600
CODE = f"{__version__} {os.path.dirname(os.path.abspath(__file__))}"


@dataclass(frozen=True)
class Launch:
    port: int
    # Browsers send a cookie to every port of its host. Under a path that nobody can guess, ours stays ours.
    mount: str
    token: str
    code: str = CODE  # an update of the plugin leaves an older server behind

    @classmethod
    def new(cls, port: int) -> "Launch":
        return cls(port, f"/{secrets.token_hex(6)}", secrets.token_urlsafe(24))

    @property
    def origin(self) -> str:
        return f"http://{HOST}:{self.port}"

    @property
    def cookie(self) -> str:
        return f"dreamhooks-{self.port}"

    @property
    def viewer_token(self) -> str:
        """Shows everything and changes nothing."""
        return self._signed("viewer")

    def ticket(self) -> str:
        """A ticket: as good as the token, but only once. It is for links that a model or a process list can see."""
        expiry = f"{time.time_ns() + TICKET_SECONDS * 10**9:x}"
        return f"{expiry}.{self._signed(expiry)}"

    def is_ticket(self, offered: str) -> bool:
        expiry, _, signature = offered.partition(".")
        if expiry == "viewer" or not same(signature, self._signed(expiry)):
            return False
        return time.time_ns() < int(expiry, 16)

    def address(self, project_key: str, token: str) -> str:
        return f"{self.origin}{self.mount}/{project_key}/?token={token}"

    def save(self) -> None:
        replace_file(launch_path(), json.dumps(asdict(self)).encode(), durable=False)

    def _signed(self, text: str) -> str:
        return hmac.new(self.token.encode(), text.encode("utf-8", "replace"), "sha256").hexdigest()[:32]


def checkout_key(project: Project) -> str:
    """Its part of an address. Each worktree has its own, so that an open tab keeps showing the same one."""
    is_main = project.root == project.main_root
    return project.key if is_main else f"{project.key}-{digest(project.root)[:8]}"


def same(offered: str, wanted: str) -> bool:
    return hmac.compare_digest(offered.encode("utf-8", "replace"), wanted.encode())


def saved_launch() -> Launch | None:
    try:
        return Launch(**json.loads(read_small(launch_path())))
    except (ValueError, TypeError):
        return None


def launch_path() -> str:
    return os.path.join(data_dir(), "dashboard.json")


def lock_path() -> str:
    return os.path.join(data_dir(), "dashboard.lock")
