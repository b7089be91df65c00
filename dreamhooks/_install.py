"""Builds an environment: lock, install, check, marker last. It can rely on the standard library only."""

import importlib.util
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import time
import venv
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.files import append_file, make_private_dir, remove_file, replace_file, try_lock
from dreamhooks._environment import MARKER, Environment

TIME_LIMIT = 420  # seconds; the timeout in hooks.json covers this and the longest dream
_LOG = "install.log"
_KEEP_UNUSED = 30 * 86_400
_CHECK = "import sys; sys.path.append(sys.argv[1]); [__import__(name) for name in sys.argv[2:]]"
# pip ends with the second even when the first is the cause.
_UNREACHABLE = re.compile(r"Retrying \(|Could not fetch URL|Failed to fetch|error sending request")
_NO_WHEEL = re.compile(r"No matching distribution found for (\S+)")


def build(environment: Environment) -> bool:
    """Builds the environment. Returns False if another process built it while we waited."""
    deadline = time.monotonic() + TIME_LIMIT
    parent = os.path.dirname(environment.folder)
    try:
        make_private_dir(parent)
        with _kernel_lock(os.path.join(parent, "build.lock"), deadline):
            if environment.is_ready():
                return False
            _say(f"downloading its Python packages to {environment.folder}, once.")
            _fill(environment, deadline)
            _prune(Path(parent))
            return True
    except OSError as error:
        raise DreamhooksError(
            f"Cannot set up the Python packages in {parent}: {error.strerror or error}.",
            "Make room there, or point XDG_CACHE_HOME at a folder that you can write to.",
        ) from error


def _fill(environment: Environment, deadline: float) -> None:
    remove_file(environment.marker)
    venv.create(environment.folder, clear=True, symlinks=os.name != "nt")
    _install(environment, deadline)
    packages = sysconfig.get_path("purelib", "venv", vars={"base": environment.folder})
    check = [sys.executable, "-I", "-S", "-c", _CHECK, packages, *environment.modules]
    if failure := _run(check, environment.folder, deadline):
        raise DreamhooksError(
            f"The downloaded packages do not work with {sys.executable}: {_reason(failure)}.",
            "Repair or update that Python, then run the command again.",
        )
    replace_file(environment.marker, os.fsencode(os.path.relpath(packages, environment.folder)))


def _install(environment: Environment, deadline: float) -> None:
    """Installs the requirements with uv or pip.

    uv is much faster, but pip may be the one that knows the user's mirror or certificates.
    """
    installers = []
    if uv := shutil.which("uv"):
        installers.append([uv, "pip", "install", "--python", environment.python, "--compile-bytecode"])
    if pip := _find_pip(environment.python):
        installers.append([*pip, "install", "--no-input", "--disable-pip-version-check", "--retries=2"])
    if not installers:
        raise DreamhooksError(
            "Neither pip nor uv is installed, so the Python packages cannot be downloaded.",
            "Install one (on Debian and Ubuntu: `sudo apt install python3-pip`), then run the command again.",
        )
    # A build from source would fetch and run tools that the lock file does not pin.
    pinned = ["--quiet", "--require-hashes", "--only-binary=:all:", "--no-deps", "-r", environment.lock_file]
    for installer in installers:
        if not (failure := _run(installer + pinned, environment.folder, deadline)):
            return
    raise _download_error(failure, environment)


def _download_error(output: str, environment: Environment) -> DreamhooksError:
    cause, remedy = _reason(output), "Check the network connection and pip's proxy or index settings"
    if _UNREACHABLE.search(output):
        cause = "the package index cannot be reached"
    elif missing := _NO_WHEEL.search(output):
        python = "Python {}.{}".format(*sys.version_info)
        cause = f"the package index has no {missing[1]} that is built for {python} on this system"
        remedy = f"Check pip's index settings, or write the path of another Python into {environment.chosen_python}"
    return DreamhooksError(
        f"Could not download the Python packages: {cause}.",
        f"{remedy}, then run the command again. The hooks and the MCP server work meanwhile."
        f" The details are in {os.path.join(environment.folder, _LOG)}.",
    )


def _find_pip(target: str) -> list[str]:
    """The command that starts a pip. Debian's Python comes without ensurepip, so any other pip will do."""
    ensurepip = importlib.util.find_spec("ensurepip")
    folders = [Path(ensurepip.origin).with_name("_bundled")] if ensurepip and ensurepip.origin else []
    if system_wheels := sysconfig.get_config_var("WHEEL_PKG_DIR"):
        folders.append(Path(system_wheels))
    for folder in folders:
        for wheel in folder.glob("pip-*.whl"):
            return [target, "-I", str(wheel / "pip")]
    if program := shutil.which("pip3") or shutil.which("pip"):
        return [program, "--python", target]
    return []


def _run(command: list[str], folder: str, deadline: float) -> str:
    """What the command printed if it failed, or "". It runs in our folder, where no project's settings apply."""
    withheld = ("ANTHROPIC_", "CLAUDE", "DREAMHOOKS_", "PYTHON", "PIP_TARGET", "PIP_PREFIX")
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(withheld)}
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            env={"UV_HTTP_RETRIES": "1"} | inherited | {"PIP_USER": "0", "NO_COLOR": "1"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            timeout=max(deadline - time.monotonic(), 1),
        )
        if done.returncode == 0:
            return ""
        output = done.stdout.strip() or f"exit status {done.returncode}"
    except subprocess.TimeoutExpired:
        output = f"set-up took more than {TIME_LIMIT} seconds"
    except OSError as error:
        output = f"{command[0]}: {error.strerror}"
    append_file(os.path.join(folder, _LOG), os.fsencode(f"{output}\n"))
    return output


def _reason(output: str) -> str:
    lines = output.splitlines()
    return next((line for line in lines if line.lower().startswith("error")), lines[-1]).strip(" .")[:300]


@contextmanager
def _kernel_lock(path: str, deadline: float) -> Iterator[None]:
    """The kernel frees it when its holder dies. filelock is among the things being installed."""
    with open(path, "ab") as file:
        if not try_lock(file.fileno()):
            _say("waiting for another process that is downloading its Python packages.")
            while not try_lock(file.fileno()):
                if time.monotonic() > deadline:
                    raise DreamhooksError(
                        "Another process is still downloading the Python packages.", "Try again later."
                    )
                time.sleep(0.1)
        yield


def _prune(parent: Path) -> None:
    """Removes old environments. Every update of the lock file or of Python leaves an environment behind."""
    for folder in parent.iterdir():
        marker = folder / MARKER
        with suppress(OSError):
            last_used = (marker if marker.exists() else folder).stat().st_mtime
            if folder.is_dir() and time.time() - last_used > _KEEP_UNUSED:
                marker.unlink(missing_ok=True)
                shutil.rmtree(folder)


def _say(message: str) -> None:
    print(f"dreamhooks: {message}", file=sys.stderr, flush=True)
