"""What git knows of things that left their place. Answers are kept until HEAD or the index changes."""

import os
import time

from dreamhooks._core.files import read_small, signature
from dreamhooks._core.git import run_git
from dreamhooks._core.project import Project
from dreamhooks._freshness.syntax import BUILD, DATA, language_of, lists_python_packages

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_NAME_STATUS = ("-M", "-l2000", "--name-status", "-z")
_MAX_SEARCH_HITS = 200

_PYTHON_MANIFESTS = ("*requirements*", "*pyproject.toml", "*Pipfile", "*setup.cfg", "*setup.py")
_SETTINGS = (
    "*config.*",
    "*settings.*",
    "*.toml",
    "*.yaml",
    "*.yml",
    "*.ini",
    "*.cfg",
    "*package.json",
    "*rc",
)


class History:
    def __init__(self, project: Project, answers: "dict[Any, Any]", patience: float) -> None:
        self._project = project
        self._answers = answers  # question -> (the state in which it was asked, answer)
        self._patience = patience
        self._printed: dict[tuple[str, ...], str] = {}
        self.has_news = False

    def renamed(self, path: str) -> str:
        """Where the latest staged or committed change moved this file or directory, or ""."""
        head = self._head()
        staged = ("diff-index", "--cached", *_NAME_STATUS, "HEAD", "--")
        last_commit = (
            "log",
            "-1",
            "-m",
            "--format=",
            "--full-diff",
            *_NAME_STATUS,
            "--",
            f":(literal){path}",
        )
        for source, state, args in (("index", (head, self._index()), staged), ("log", head, last_commit)):
            target: str = self._ask((source, path), state, args, lambda out: _new_name(path, out))
            if target:
                return target
        return ""

    def is_left_out(self, path: str) -> bool:
        """Whether the path is only missing because this is a sparse checkout."""
        if not os.path.exists(os.path.join(self._project.git_dir, "info", "sparse-checkout")):
            return False
        args = ("ls-files", "-t", "--", f":(literal){path}")
        return bool(self._ask(("sparse", path), self._index(), args, lambda out: out.startswith("S ")))

    def files_with(
        self, word: str, patterns: tuple[str, ...], since: object, *, loosely: bool = False
    ) -> list[str]:
        """Files that have the word; `loosely`, in any case or inside another. Asked again when `since` changes."""
        paths = (f":(icase){pattern}" for pattern in patterns)
        args = (
            "grep",
            "--untracked",
            "-I",
            "-l",
            "-z",
            "-i" if loosely else "-w",
            "-F",
            "-e",
            word,
            "--",
            *paths,
        )
        state = (self._head(), since)
        return self._ask(args, state, args, lambda out: out.split("\0")[:-1][:_MAX_SEARCH_HITS]) or []

    def _ask(self, question: object, state: object, args: tuple[str, ...], read: "Any") -> "Any":
        known = self._answers.get(question)
        if known and known[0] == state:
            return known[1]
        if args not in self._printed:
            if not self._project.git_dir or self._patience <= 0:
                return ""
            started = time.monotonic()
            # A timeout is remembered as an empty answer, or a huge history would slow every session.
            printed = run_git(self._project.root, *args, timeout=max(1, self._patience))
            self._patience -= time.monotonic() - started
            self._printed[args] = printed or ""
        self._answers[question] = (state, read(self._printed[args]))
        self.has_news = True
        return self._answers[question][1]

    def _index(self) -> tuple[int, ...]:
        return signature(os.path.join(self._project.git_dir, "index"))

    def _head(self) -> object:
        git_dir, common_dir = self._project.git_dir, self._project.common_dir
        head = read_small(os.path.join(git_dir, "HEAD")).strip()
        commit = read_small(os.path.join(common_dir, head.removeprefix("ref: ")))
        lists = (f"{common_dir}/packed-refs", f"{common_dir}/reftable/tables.list", f"{common_dir}/shallow")
        own_refs = f"{git_dir}/reftable/tables.list"  # with reftable, a worktree's HEAD is kept there
        return (head, commit, [signature(path) for path in (*lists, own_refs)])


def _new_name(path: str, name_status: str) -> str:
    """A directory went where most of its files went, unless it was dissolved into its parent."""
    fields = iter(name_status.split("\0"))
    targets: dict[str, int] = {}
    departures = 0
    for status in fields:
        status = status.strip()
        old = next(fields, "")
        new = next(fields, "") if status.startswith(("R", "C")) else ""
        if old == path and new:
            return new
        if old.startswith(f"{path}/"):
            departures += 1
            inside = old[len(path) :]
            if new.endswith(inside):
                targets[new.removesuffix(inside)] = targets.get(new.removesuffix(inside), 0) + 1
    target = next((target for target, count in targets.items() if count * 2 >= departures), "")
    return "" if path.startswith(f"{target}/") else target


def possible_files(path: str, symbol: str, value: str) -> tuple[str, ...]:
    """The files that a symbol may have moved to.

    A package may change its manifest, and a setting or port its language. Code stays in its language.
    """
    language = language_of(path)
    if language in ("yml", "yaml") and (symbol.startswith("--") or " " in symbol):
        return ("*.yml", "*.yaml")  # a step of one workflow may be shared out to another
    if language in BUILD or (language in DATA and "." in symbol and not value):
        return ()  # a script or target is run where it stands
    holders = ("*" + (path.rpartition("/")[2] if language in DATA else language),)
    packages = _PYTHON_MANIFESTS if lists_python_packages(path) else ()
    return (*holders, *packages, *(_SETTINGS if value or symbol.isdigit() else ()))
