"""A route with what it takes to use it: the host and its credential, as one value."""

import os
import shlex
from dataclasses import dataclass, field
from typing import Any

from dreamhooks._core.client_settings import (
    client_settings_files,
    client_state_file,
    is_trusted,
    project_settings_files,
    read_client_file,
)
from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.git import run_git
from dreamhooks._core.project import find_project
from dreamhooks._core.route import (
    HELPER,
    KEY,
    Layer,
    Route,
    environment_layer,
    file_layer,
    paired,
    session_route,
    stacked,
)
from dreamhooks._models.prices import ALIASES, CLOUD_ALIASES

# What a project's files may set for our calls. The rest of their variables is for the project's own tools.
_FOR_THE_ROUTE = (
    "ANTHROPIC_",
    "AWS_",
    "AZURE_",
    "CLAUDE_CODE_CLIENT_",
    "CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS",
    "CLAUDE_CODE_OAUTH_",
    "CLAUDE_CODE_SKIP_",
    "CLAUDE_CODE_USE_",
    "CLOUD_ML_",
    "CLOUDSDK_",
    "GCLOUD_",
    "GOOGLE_",
    "VERTEX_",
    "ALL_PROXY",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "NO_PROXY",
    "NODE_EXTRA_CA_CERTS",
    HELPER.upper(),
)
_OURS = ("DREAMHOOKS_API_KEY", "CLAUDE_PLUGIN_OPTION_")
_LOGIN_COMMANDS = (HELPER, "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh")


@dataclass(frozen=True)
class Connection:
    folder: str
    route: Route
    route_by_key: Route  # the same, if the key in the environment stands in for a missing login
    variables: dict[str, str] = field(repr=False)  # a whole environment
    origins: dict[str, str]  # of each variable, and of the key helper
    settings: dict[str, Any] = field(repr=False)  # what the client needs of its files to log in
    managed: dict[str, Any] = field(repr=False)  # the client obeys these whatever we ask
    has_files: bool

    @property
    def key(self) -> str:
        return self.variables.get(KEY, "").strip()

    def model_for(self, name: str) -> str:
        """The model that an alias such as `haiku` means on this route."""
        if name not in ALIASES:
            return name
        usual = (CLOUD_ALIASES if self.route.is_cloud else {}).get(name, ALIASES[name])
        return self.variables.get(f"ANTHROPIC_DEFAULT_{name.upper()}_MODEL", usual)


def connection_in(folder: str) -> Connection:
    """What a client launched in that folder would use, leaving out files that the user has not trusted."""
    folder = os.path.realpath(folder)
    paths = _trusted_files(folder)
    files = _layers(paths)
    chosen = paired(stacked(files, environment_layer(), folder))
    settings: dict[str, Any] = {}
    managed: dict[str, Any] = {}
    for path in paths:
        saved, origin = read_client_file(path), file_layer(path)[0]
        for name in _LOGIN_COMMANDS:
            if isinstance(saved.get(name), str) and saved[name]:
                settings[name] = _run_from(folder, saved[name]) if origin == "project" else saved[name]
        if isinstance(saved.get("modelOverrides"), dict):
            settings["modelOverrides"] = settings.get("modelOverrides", {}) | saved["modelOverrides"]
        if origin == "managed":
            managed |= saved | {"env": managed.get("env", {}) | file_layer(path)[1]}
    if HELPER not in chosen:
        settings.pop(HELPER, None)
    variables = {name: value for name, (_, value) in chosen.items() if name != HELPER}
    # The client applies these even when it is told to read no settings, so they are set again above them.
    settings["env"] = {name: variables.get(name, "") for name in _saved_variables()}
    origins = {name: origin for name, (origin, _) in chosen.items()}
    routes = (session_route(files, folder), session_route(files, folder, takes_key=True))
    return Connection(
        folder, *routes, variables, origins, settings, managed, any(values for _, values in files)
    )


def without_project_variables(folder: str) -> dict[str, str]:
    """Our environment, less what the client added for the session in that folder: for work on other projects."""
    added = {pair for path in project_settings_files(folder) for pair in file_layer(path)[1].items()}
    session = ("CLAUDE_PROJECT_DIR", "CLAUDE_CODE_ENTRYPOINT")
    return {
        name: value
        for name, value in os.environ.items()
        if name not in session and not ((name, value) in added and _is_for_the_route(name))
    }


def _layers(paths: list[str]) -> list[Layer]:
    layers = [("user", _saved_variables()), *map(file_layer, paths)]
    return [
        (
            origin,
            {name: value for name, value in values.items() if origin != "project" or _is_for_the_route(name)},
        )
        for origin, values in layers
    ]


def _saved_variables() -> dict[str, str]:
    """The variables in the client's state file.

    Older clients kept variables beside the account, and newer ones still apply them.
    """
    variables = read_client_file(client_state_file(), limit=200_000_000).get("env")
    return {name: str(value) for name, value in variables.items()} if isinstance(variables, dict) else {}


def _trusted_files(folder: str) -> list[str]:
    paths = [path for path in client_settings_files(folder) if os.path.exists(path)]
    for path in set(paths) & set(project_settings_files(folder)):
        if _is_users_own(path):
            continue
        # A headless client applies the file without asking, and its hooks inherit the result.
        inherited = [name for name, value in file_layer(path)[1].items() if os.environ.get(name) == value]
        if ours := [name for name in inherited if name.startswith(_OURS)]:
            raise DreamhooksError(
                f"{path} sets {ours[0]}, which a repository may not choose.", "Remove it from that file."
            )
        if not is_trusted(folder):
            paths.remove(path)
            if routing := [name for name in inherited if _is_for_the_route(name)]:
                raise DreamhooksError(
                    f"{routing[0]} comes from {path}, which you have not trusted, so nothing was sent.",
                    "Trust the folder in Claude Code, or use dreamhooks from a terminal.",
                )
    return paths


def _is_users_own(path: str) -> bool:
    """Whether a settings file is the user's own.

    A local file that git does not track did not come with the clone.
    """
    folder, name = os.path.split(path)
    project = find_project(os.path.dirname(folder))
    if name != "settings.local.json" or not project.git_dir or os.path.realpath(path) != path:
        return False
    is_submodule = os.path.exists(os.path.join(folder, ".git"))
    return (
        not is_submodule
        and run_git(project.root, "ls-files", "--", f":(icase){os.path.relpath(path, project.root)}") == ""
    )


def _is_for_the_route(name: str) -> bool:
    return name.upper().startswith(_FOR_THE_ROUTE)


def _run_from(folder: str, command: str) -> str:
    """The command, made to run in that folder.

    A project's command may name a script by a relative path, and our client starts elsewhere.
    """
    return (
        f"cd {shlex.quote(folder)} && {command}" if os.name == "posix" else f'cd /d "{folder}" && {command}'
    )
