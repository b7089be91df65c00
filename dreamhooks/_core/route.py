"""The one place that works out where the client sends a session's words. Hooks may import this.

The client stacks its settings files on the environment. Each of them is a layer here.
"""

import os

from dreamhooks._core.client_settings import (
    client_state_file,
    managed_settings_files,
    read_client_file,
    user_settings_file,
)
from dreamhooks._core.files import read_small
from dreamhooks._core.paths import client_dir

# Where the values come from ("environment", "user", "project", "managed" or "session"), and the values.
Layer = tuple[str, dict[str, str]]

ANTHROPIC_HOST = "api.anthropic.com"
URL, HEADERS = "ANTHROPIC_BASE_URL", "ANTHROPIC_CUSTOM_HEADERS"
TOKEN, HELPER, KEY = "ANTHROPIC_AUTH_TOKEN", "apiKeyHelper", "ANTHROPIC_API_KEY"
CREDENTIALS = {TOKEN: "token", HELPER: "helper", KEY: "key"}  # in the client's order

# By provider: its switch, the variable for its address, and its usual host.
_CLOUDS = {
    "bedrock": ("BEDROCK", "BEDROCK", "bedrock-runtime.{AWS_REGION}.amazonaws.com"),
    "vertex": ("VERTEX", "VERTEX", "{CLOUD_ML_REGION}-aiplatform.googleapis.com"),
    "foundry": ("FOUNDRY", "FOUNDRY", "{ANTHROPIC_FOUNDRY_RESOURCE}.services.ai.azure.com"),
    "mantle": ("MANTLE", "BEDROCK_MANTLE", "bedrock-mantle.{AWS_REGION}.api.aws"),
    "aws": ("ANTHROPIC_AWS", "AWS", "aws"),
    "google-cloud": ("ANTHROPIC_GOOGLE_CLOUD", "GOOGLE_CLOUD", "google-cloud"),
}
_REGIONS = {"AWS_REGION": "us-east-1", "CLOUD_ML_REGION": "us-east5", "ANTHROPIC_FOUNDRY_RESOURCE": "unnamed"}
_CLOUD_ACCOUNTS = (
    "AWS_PROFILE",
    "ANTHROPIC_AWS_WORKSPACE_ID",
    "ANTHROPIC_GOOGLE_CLOUD_PROJECT",
    "ANTHROPIC_VERTEX_PROJECT_ID",
)
VARIABLES = (
    URL,
    *CREDENTIALS,
    *_REGIONS,
    *_CLOUD_ACCOUNTS,
    *(f"CLAUDE_CODE_USE_{switch}" for switch, _, _ in _CLOUDS.values()),
    *(f"ANTHROPIC_{address}_BASE_URL" for _, address, _ in _CLOUDS.values()),
)
NO_ACCOUNT = "-"  # begins the account of a client that names none


class Route:
    """Where a session's words go.

    `source` is login, token, helper, key or a cloud's name. `account` only tells two accounts apart.
    """

    def __init__(self, source: str, host: str, account: str, is_custom: bool = False) -> None:
        self.source = source
        self.host = host
        self.account = account
        self.is_custom = is_custom  # a variable names the host

    @property
    def name(self) -> str:
        return f"{self.source}@{self.host}"

    @property
    def is_cloud(self) -> bool:
        return self.source in _CLOUDS

    @property
    def line(self) -> str:
        return f"{self.source} {self.host} {self.account}"

    def differs_in_credential_alone(self, other: "Route") -> bool:
        """Whether both lead to the same address by the same source, each with a value of its own."""
        ours, theirs = self.account.partition("."), other.account.partition(".")
        return self.name == other.name and ours[:2] == theirs[:2] and ours[2] != theirs[2]


def session_route(
    file_layers: list[Layer], folder: str, *, masked: bool = False, takes_key: bool = False
) -> Route:
    """The route of a client launched in `folder`. With `masked`, the files' layers went through `mask`.

    A key that merely lies in the environment does not replace the login, unless `takes_key` says so.
    """
    files = file_layers if masked else [(origin, mask(values)) for origin, values in file_layers]
    chosen = paired(stacked(files, mask(environment_layer()), folder))
    values = {name: value for name, (_, value) in chosen.items()}
    for cloud, (switch, address, usual) in _CLOUDS.items():
        if values.get(f"CLAUDE_CODE_USE_{switch}", "").lower() in ("1", "true", "yes", "on"):
            host, _, path = values.get(f"ANTHROPIC_{address}_BASE_URL", "").partition(" ")
            account = _fingerprint(path, *(values.get(name, "") for name in _CLOUD_ACCOUNTS))
            return Route(cloud, host or usual.format_map(_REGIONS | values), account, bool(host))
    host, _, path = values.get(URL, ANTHROPIC_HOST).partition(" ")
    is_custom = host != ANTHROPIC_HOST
    for name, source in CREDENTIALS.items():
        if name in chosen and (
            name != KEY or takes_key or is_custom or chosen[KEY][0] != "environment" or _uses_key()
        ):
            # A project's own file names the project's account, so a new value there is a renewed credential.
            secret = "" if chosen[name][0] == "project" else f".{values[name]}"
            return Route(source, host, _fingerprint(path if is_custom else "") + secret, is_custom)
    return Route("login", host, _stored_account(), is_custom)


def stacked(files: list[Layer], environment: dict[str, str], folder: str) -> list[Layer]:
    """The layers of variables, lowest first.

    The client hands its hooks what it really uses, flags and remote policy included.
    """
    layers = [("environment", environment), *files]
    launched_in = os.environ.get("CLAUDE_PID") and os.environ.get("CLAUDE_PROJECT_DIR")
    if launched_in and os.path.realpath(launched_in) == folder:
        from_files = {name: value for _, values in files for name, value in values.items()}
        if any(environment.get(name) not in (None, from_files[name]) for name in _routing(from_files)):
            layers.append(("session", environment))
    return layers


def paired(layers: list[Layer]) -> dict[str, tuple[str, str]]:
    """Each value in force, with its origin. A host that brings a credential gets none from a lower layer."""
    found = {name: (at, value) for at, (_, values) in enumerate(layers) for name, value in values.items()}
    host_at = found.get(URL, (0, ""))[0]
    if any(name in found and found[name][1] and found[name][0] >= host_at for name in CREDENTIALS):
        for name in (*CREDENTIALS, HEADERS):
            if name in found and found[name][0] < host_at:
                del found[name]
    return {name: (layers[at][0], value) for name, (at, value) in found.items() if value}


def environment_layer() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name != HELPER}


def file_layer(path: str) -> Layer:
    settings = read_client_file(path)
    variables = settings.get("env")
    values = {**(variables if isinstance(variables, dict) else {}), HELPER: settings.get(HELPER)}
    is_managed = path in managed_settings_files()
    origin = "user" if path == user_settings_file() else "managed" if is_managed else "project"
    return origin, {name: _text(value) for name, value in values.items() if value is not None}


def mask(values: dict[str, str]) -> dict[str, str]:
    """What decides a route, in a form that may be saved: no credential can be read from it."""
    masked = {}
    for name in _routing(values):
        value = values[name].strip()
        if value and name in CREDENTIALS:
            value = _fingerprint(value)
        elif value and name.endswith("_URL"):
            path = value.split("://")[-1].partition("/")[2].rstrip("/")
            value = f"{host_of(value)} {_fingerprint(path)}"
        else:
            value = "".join(value.split())
        masked[name] = value
    return masked


def host_of(url: str) -> str:
    """The host of an address, with its port and without a user or password."""
    authority = url.split("://")[-1].rpartition("@")[2].partition("/")[0].partition("?")[0]
    return "".join(authority.lower().split()).removesuffix(":443") or "nowhere"


def _routing(values: dict[str, str]) -> list[str]:
    return [name for name in VARIABLES if name in values]


def _text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _uses_key() -> bool:
    """Whether the client uses the key in the environment.

    An interactive client asks before it takes a key from the environment. A headless one does not.
    """
    if os.environ.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk-"):
        return True
    approved = _client_state().partition('"customApiKeyResponses"')[2].partition('"approved"')[2]
    return f'"{os.environ.get(KEY, "").strip()[-20:]}"' in approved.partition("]")[0]


def _stored_account() -> str:
    account = _client_state().partition('"oauthAccount"')[2][:4000]
    fields = [
        account.partition(f'"{name}"')[2].split('"')[1:2] for name in ("accountUuid", "organizationUuid")
    ]
    ids = [found for field in fields for found in field]
    return _fingerprint(*ids) if ids else NO_ACCOUNT + _fingerprint(client_dir())


def _client_state() -> str:
    """The client's state file as text: it changes all the time and can be megabytes, so a hook can neither cache
    nor parse it.
    """
    return read_small(client_state_file(), limit=-1)


def _fingerprint(*parts: str) -> str:
    """A hash of sixteen bits, which countless credentials share."""
    number = int.from_bytes(" ".join(parts).encode("utf-8", "replace"))
    return f"{number % 65_521:04x}"
