"""The user's own Claude Code: how to start it unattended, and who it is logged in as."""

import json
import os
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from typing import Any, Literal

import platformdirs

from dreamhooks._core.files import make_private_dir, read_small, replace_file, signature
from dreamhooks._core.paths import client_dir
from dreamhooks._core.route import KEY
from dreamhooks._models.children import Children
from dreamhooks._models.client_program import find_client
from dreamhooks._models.connection import Connection
from dreamhooks._models.protocol import TimedOut

API_KEY_PAYER = "your Anthropic API key"
PLAN_PAYER = "your Claude plan"

_PROBE_SECONDS = 20
_PROBE_LIFETIME = 600
_NOT_RUNNABLE = (126, 127)
_PROVIDERS = {"bedrock": "Amazon Bedrock", "vertex": "Google Vertex AI", "foundry": "Microsoft Foundry"}

# Everything else passes through, because providers, proxies and certificates are set by variables.
_WITHHELD = (
    KEY,
    "CLAUDECODE",
    "CLAUDE_CODE_EFFORT_LEVEL",
    "CLAUDE_CODE_ENTRYPOINT",
    "CLAUDE_CODE_EXTRA_BODY",
    "CLAUDE_CODE_SESSION_",
    "CLAUDE_CODE_SSE_PORT",
    "CLAUDE_ENV_FILE",
    "CLAUDE_PLUGIN_",
    "CLAUDE_PROJECT_DIR",
    "DREAMHOOKS_API_KEY",
)


@dataclass(frozen=True)
class Login:
    """The client's own login, leaving ANTHROPIC_API_KEY aside."""

    state: Literal["in", "out", "no client", "unknown"]
    payer: str = "your Claude Code login"


def child_environment(connection: Connection) -> dict[str, str]:
    inherited = {
        name: value for name, value in connection.variables.items() if not name.startswith(_WITHHELD)
    }
    return inherited | {"DREAMHOOKS_DISABLE": "1", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}


@contextmanager
def settings_flags(connection: Connection, environment: Mapping[str, str]) -> Iterator[list[str]]:
    """Flags that replace the user's settings files with the connection's part of them.

    Those files would outrank our environment: its host, its model and its limits. The part goes in a
    private file, since other users can read arguments.
    """
    settings = connection.settings | {
        "env": {name: environment.get(name, "") for name in connection.settings["env"]}
    }
    make_private_dir(_cache_dir())
    with tempfile.TemporaryDirectory(prefix="call-", dir=_cache_dir()) as folder:
        path = os.path.join(folder, "settings.json")
        replace_file(path, json.dumps(settings).encode(), durable=False)
        yield ["--setting-sources=", f"--settings={path}"]


def empty_folder() -> str:
    """A working folder without a project's settings."""
    folder = os.path.join(_cache_dir(), "empty")
    make_private_dir(folder)
    return folder


def client_login(connection: Connection, *, remembered: bool = False) -> Login:
    """The client's login. With `remembered`, a recent answer will do unless its circumstances have changed."""
    client = find_client()
    if not client:
        return Login("no client")
    path = os.path.join(_cache_dir(), "login.json")
    if remembered:
        with suppress(ValueError, KeyError, TypeError):
            saved = json.loads(read_small(path))
            if (
                saved["when"] == _circumstances(client, connection)
                and 0 <= time.time() - saved["at"] < _PROBE_LIFETIME
            ):
                return Login(**saved["login"])
    login = _probe(client, connection)
    if login.state != "unknown":
        record = {"when": _circumstances(client, connection), "at": time.time(), "login": asdict(login)}
        with suppress(OSError):
            replace_file(path, json.dumps(record).encode(), durable=False)
    return login


def _cache_dir() -> str:
    return platformdirs.user_cache_dir("dreamhooks", appauthor=False)


def _circumstances(client: list[str], connection: Connection) -> str:
    """What a login depends on. Variables count by name, since their values may be secret."""
    files = [*client, os.path.join(client_dir(), ".credentials.json")]
    prefixes = ("ANTHROPIC_", "CLAUDE_CODE_USE_", "CLAUDE_CODE_OAUTH_")
    names = sorted(name for name in child_environment(connection) if name.startswith(prefixes))
    return repr([[(file, signature(file)) for file in files], names, connection.route.line])


def _probe(client: list[str], connection: Connection) -> Login:
    try:
        environment = child_environment(connection)
        with settings_flags(connection, environment) as flags:
            # Without settings of either kind, the flags would change nothing.
            command = [*client, *(flags if connection.has_files else []), "auth", "status"]
            done = Children().run(command, env=environment, cwd=empty_folder(), timeout=_PROBE_SECONDS)
    except (OSError, TimedOut):
        return Login("unknown")
    if done.returncode in _NOT_RUNNABLE:
        return Login("no client")
    try:
        status, _ = json.JSONDecoder().raw_decode(done.stdout, done.stdout.index("{"))
        return Login("in", _payer(status)) if status["loggedIn"] else Login("out")
    except (ValueError, KeyError):
        return Login("out" if "not logged in" in (done.stdout + done.stderr).lower() else "unknown")


def _payer(status: dict[str, Any]) -> str:
    provider, method = status.get("apiProvider", "firstParty"), status.get("authMethod")
    if provider != "firstParty":
        return f"your {_PROVIDERS.get(provider, provider)} account"
    if method == "api_key_helper":
        return "the API key from Claude Code's apiKeyHelper"
    if method == "api_key" or status.get("apiKeySource"):
        return f"{API_KEY_PAYER} (the one Claude Code is logged in with)"
    if method == "claude.ai":
        return PLAN_PAYER
    if method == "oauth_token":
        return "the account behind Claude Code's access token"
    return Login.payer
