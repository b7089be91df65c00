"""The one way to ask git something."""

import os

from dreamhooks._core.files import read_small

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subprocess import CompletedProcess

USUAL_MAIN_BRANCHES = ("main", "master", "trunk", "develop")
# A git hook or `git rebase --exec` exports these, and they would point us at another repository.
_CALLERS_VARIABLES = (
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_NAMESPACE",
    "GIT_PREFIX",
    "GIT_DIFF_OPTS",
    "GIT_EXTERNAL_DIFF",
    "GIT_LITERAL_PATHSPECS",
    "GIT_GLOB_PATHSPECS",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
)
_OUR_VARIABLES = {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", "GIT_NO_LAZY_FETCH": "1"}
_SETTINGS = (
    "core.quotePath=false",
    "core.fsmonitor=false",
    "color.ui=false",
    "log.showSignature=false",
    "log.follow=false",
)
_DIFF_COMMANDS = ("diff", "diff-files", "diff-index", "diff-tree", "log", "show")


def run_git(root: str, *args: str, timeout: float = 10) -> str | None:
    """What `git ARGS` printed, or None on any failure. `args` starts with the subcommand."""
    done = _start(root, args, timeout)
    return done.stdout.decode("utf-8", "surrogateescape") if done and not done.returncode else None


def _start(root: str, args: tuple[str, ...], timeout: float) -> "CompletedProcess[bytes] | None":
    import subprocess

    if args and args[0] in _DIFF_COMMANDS:
        args = (args[0], "--no-ext-diff", "--no-textconv", *args[1:])
    settings = [word for setting in _SETTINGS for word in ("-c", setting)]
    inherited = {name: value for name, value in os.environ.items() if name not in _CALLERS_VARIABLES}
    try:
        return subprocess.run(
            ["git", "--no-pager", "-C", root, *settings, *args],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env=inherited | _OUR_VARIABLES,
            timeout=timeout,
            check=False,
        )
    except (OSError, ValueError, subprocess.SubprocessError):
        return None


def git_problem(root: str) -> str:
    """Why git refuses to work in this checkout, with the remedy, or "". `run_git` fails there in silence."""
    import shlex

    if run_git(root, "rev-parse", "--git-dir") is not None or not os.path.exists(os.path.join(root, ".git")):
        return ""
    done = _start(root, ("rev-parse", "--git-dir"), 10)
    said = done.stderr.decode("utf-8", "replace") if done else ""
    if "safe.directory" in said:
        return (
            f"git does not trust {root}, which another user owns, so its history and branches are not read."
            f" If you trust it: git config --global --add safe.directory {shlex.quote(root)}"
        )
    cause = said.strip().partition("\n")[0][:200] or "it cannot be started"
    return f"git fails in {root} ({cause}), so its history and branches are not read. `git status` says more."


def head_of(root: str, git_dir: str) -> str:
    """What the file HEAD says. With reftable that is a placeholder, so git is asked for the same text."""
    head = read_small(os.path.join(git_dir, "HEAD"))
    if head.strip() != "ref: refs/heads/.invalid":
        return head
    branch = run_git(root, "symbolic-ref", "--quiet", "HEAD")
    return f"ref: {branch}" if branch else run_git(root, "rev-parse", "HEAD") or head
