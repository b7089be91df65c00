"""Where every process starts. Hooks pass through here, so everything else is imported late."""

import os
import sys

from dreamhooks import _finder


def launch() -> None:
    """Runs a command or a hook.

    Entered from scripts/dreamhooks, which passes its cache folder before the user's arguments.
    """
    _finder.install()
    cache = sys.argv.pop(1)
    sys.argv[0] = os.environ["DREAMHOOKS_LAUNCHER"]
    _route(cache)


def main() -> None:
    """Runs as the console script or `python -m dreamhooks`, whose dependencies are already installed."""
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if reconfigure := getattr(stream, "reconfigure", None):
            reconfigure(encoding="utf-8", errors=stream.errors)
    os.environ["DREAMHOOKS_LAUNCHER"] = _installed_launcher()
    _route(cache="")


def _route(cache: str) -> None:
    mode = sys.argv[1:2]
    if mode == ["hook"]:
        _run_hook(sys.argv[2] if sys.argv[2:] else "", cache)
    elif mode == ["mcp"]:
        __import__("dreamhooks._mcp.server", fromlist=["main"]).main()
    else:
        from dreamhooks._commands import run_in_terminal

        run_in_terminal(cache)


def _run_hook(event: str, cache: str) -> None:
    try:
        if os.environ.get("DREAMHOOKS_DISABLE", "") not in ("", "0"):
            return
        if event == "UserPromptExpansion":
            from dreamhooks._commands import run_in_client

            run_in_client(cache)
        else:
            __import__("gc").disable()  # the process ends before its garbage matters
            _finder.load_directly()
            from dreamhooks._hooks.dispatch import main as dispatch

            dispatch(event)
    except Exception as error:
        sys.excepthook(type(error), error, error.__traceback__)
        if event == "SessionStart":
            print('{"systemMessage": "dreamhooks could not start. Install the plugin again."}')
    finally:
        try:
            sys.stdout.flush()
            sys.stderr.flush()
        finally:
            os._exit(0)  # whatever happened, and without the cost of tearing the interpreter down


def _installed_launcher() -> str:
    if not sys.argv[0].endswith("__main__.py"):
        return _program(os.path.abspath(sys.argv[0]))
    root = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    in_checkout = os.path.join(root, "scripts", "dreamhooks")
    if os.path.isfile(in_checkout):
        return in_checkout
    import sysconfig

    return _program(os.path.join(sysconfig.get_path("scripts"), "dreamhooks"))


def _program(path: str) -> str:
    """The path that started us. On Windows a console script takes .exe off its own name."""
    return path if os.path.isfile(path) or sys.platform != "win32" else f"{path}.exe"
