"""The one way to ask git something."""

import os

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
    import subprocess

    if args and args[0] in _DIFF_COMMANDS:
        args = (args[0], "--no-ext-diff", "--no-textconv", *args[1:])
    settings = [word for setting in _SETTINGS for word in ("-c", setting)]
    inherited = {name: value for name, value in os.environ.items() if name not in _CALLERS_VARIABLES}
    try:
        done = subprocess.run(
            ["git", "--no-pager", "-C", root, *settings, *args],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=inherited | _OUR_VARIABLES,
            timeout=timeout,
            check=True,
        )
    except (OSError, ValueError, subprocess.SubprocessError):
        return None
    return done.stdout.decode("utf-8", "surrogateescape")
