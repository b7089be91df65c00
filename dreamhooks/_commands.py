"""Starts a command, typed in a terminal or in the client, once its dependencies are in place."""

import gc
import os
import sys

from dreamhooks._core.errors import DreamhooksError
from dreamhooks._environment import REQUIRED_MODULES, Environment, lock_file

# At Python's default, imports and lists of memories set off collections that find nothing.
ALLOCATIONS_PER_COLLECTION = 100_000


def run_in_terminal(cache: str) -> None:
    gc.set_threshold(ALLOCATIONS_PER_COLLECTION)
    if cache and not os.environ.get("DREAMHOOKS_COMMAND"):
        os.environ["DREAMHOOKS_COMMAND"] = _spelling(os.environ["DREAMHOOKS_LAUNCHER"])
    try:
        _add_dependencies(cache)
    except DreamhooksError as error:
        sys.exit(f"dreamhooks: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
    from dreamhooks._cli.app import main

    main()


def run_in_client(cache: str) -> None:
    """Answers the UserPromptExpansion hook. Without an answer, the user would be told to update the client."""
    import json
    from contextlib import redirect_stdout

    gc.set_threshold(ALLOCATIONS_PER_COLLECTION)
    os.environ["DREAMHOOKS_COMMAND"] = "/dream"
    try:
        payload = json.loads(sys.stdin.buffer.read().decode("utf-8", "replace"))
    except ValueError:
        return
    if not isinstance(payload, dict):
        return
    try:
        with redirect_stdout(sys.stderr):  # stdout carries the hook's JSON and nothing else
            downloaded = _add_dependencies(cache)
            from dreamhooks._cli.slash import answer

            note = f"dreamhooks first downloaded its Python packages to {cache}." if downloaded else ""
            output = answer(payload, note)
    except DreamhooksError as error:
        output = _failure(str(error))
    except Exception as error:
        sys.excepthook(type(error), error, error.__traceback__)
        output = _failure(f"dreamhooks could not start ({error!r:.300}). Install the plugin again.")
    print(json.dumps(output))


def _add_dependencies(cache: str) -> bool:
    """Puts the dependencies on sys.path, and returns whether they had to be downloaded."""
    if not cache:
        return False
    if provided := os.environ.get("DREAMHOOKS_ENVIRONMENT"):
        if not os.path.isdir(provided):
            raise DreamhooksError(
                f"DREAMHOOKS_ENVIRONMENT names {provided}, which is not a folder.",
                "Point it at a site-packages folder, or unset it.",
            )
        sys.path.append(os.path.abspath(provided))
        return False
    environment = Environment(cache, lock_file("runtime"), REQUIRED_MODULES)
    downloaded = environment.ensure()
    sys.path.append(environment.packages)
    return downloaded


def _failure(message: str) -> dict[str, object]:
    context = f"<dreamhooks-result>\n{message.replace('</', '< /')}\n</dreamhooks-result>"
    return {"hookSpecificOutput": {"hookEventName": "UserPromptExpansion", "additionalContext": context}}


def _spelling(launcher: str) -> str:
    """What the user can type to run this launcher again."""
    for folder in os.get_exec_path():
        found = os.path.join(folder, "dreamhooks")
        if os.path.isfile(found) and os.access(found, os.X_OK):
            if os.path.samefile(found, launcher):
                return "dreamhooks"
            break
    import shlex

    return shlex.quote(launcher)
