"""The instruction files that Claude Code loads in a project. A test holds this list against the client."""

import os
import re
from collections.abc import Iterator
from typing import Any, Literal

from dreamhooks._core.client_settings import client_state_file, managed_settings_files, read_client_file
from dreamhooks._core.documents import MAX_FILES
from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.git import run_git
from dreamhooks._core.paths import client_dir, is_within
from dreamhooks._core.project import Project
from dreamhooks._core.text_files import read_text
from dreamhooks._text.markdown import blocks, front_matter

# In every session; once the agent turns to a folder, a kind of file or a topic; or not at all.
Loading = Literal["start", "demand", "never"]

IMPORT = re.compile(r"(?<![^\s*])@((?:\\ |[^\s#*])+)")

_IMPORT_HOPS = 4
_OWN_NAMES = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
_SHARED_NAMES = ("AGENTS.md", ".claude/AGENTS.md")  # read only where there is none of the above
_RULES = ".claude/rules"
# The client imports code and data too. They instruct nobody, and are where secrets are kept.
_PROSE_ENDINGS = (".md", ".markdown", ".mdx", ".txt", ".rst", ".adoc")
_GLOB_PARTS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]", "{": "(?:", "}": ")"}


class InstructionFiles:
    def __init__(self, project: Project, settings: list[dict[str, Any]], problems: list[str]) -> None:
        self._project, self._problems = project, problems
        lists = (layer.get("claudeMdExcludes") for layer in settings)
        globs = [glob for each in lists if isinstance(each, list) for glob in each if isinstance(glob, str)]
        self._excludes = [pattern for pattern in map(_as_pattern, globs) if pattern]
        self._found: dict[str, Loading] = {}
        self._is_outside_approved: bool | None = None

    def find(self) -> dict[str, Loading]:
        """How each file is loaded, by real path, the project's own first.

        An AGENTS.md that the client passes over is "never".
        """
        root, above = self._project.root, list(_folders_above(self._project.root))
        has_own = any(self._has_own(folder) for folder in (root, *above))
        self._add_folder(root, "start", has_own)
        for folder in above:
            self._add_folder(folder, "start", has_own)
        for folder in (client_dir(), os.path.dirname(managed_settings_files()[0])):
            self._add(os.path.join(folder, "CLAUDE.md"), "start", "")
            self._add_rules(os.path.join(folder, "rules" if folder == client_dir() else _RULES), "start", "")
        for folder in _packages(root):
            self._add_folder(folder, "demand", has_own or self._has_own(folder))
        return self._found

    def _has_own(self, folder: str) -> bool:
        users = os.path.abspath(os.path.join(client_dir(), "CLAUDE.md"))
        paths = (os.path.normpath(os.path.join(folder, name)) for name in _OWN_NAMES)
        return any(path != users and os.path.isfile(path) and not self._is_excluded(path) for path in paths)

    def _add_folder(self, folder: str, loading: Loading, has_own: bool) -> None:
        project = self._project
        is_ours = is_within(folder, project.root)
        # A worktree that lies inside its main checkout has its own copy of what is committed.
        is_copied = not is_ours and is_within(folder, project.main_root)
        bound = project.root if is_ours else folder
        for name in ("CLAUDE.local.md",) if is_copied else _OWN_NAMES:
            self._add(os.path.join(folder, name), loading, bound)
        if not is_copied:
            for name in _SHARED_NAMES if is_ours or not has_own else ():
                self._add(os.path.join(folder, name), "never" if has_own else loading, bound)
            self._add_rules(os.path.join(folder, _RULES), loading, bound)

    def _add_rules(self, folder: str, loading: Loading, bound: str) -> None:
        visited: set[str] = set()
        for parent, folders, names in os.walk(folder, followlinks=True):
            if os.path.realpath(parent) in visited or not self._may_read(parent, bound):
                folders.clear()
                continue
            visited.add(os.path.realpath(parent))
            folders.sort()
            for name in sorted(name for name in names if name.endswith(".md")):
                self._add(os.path.join(parent, name), loading, bound, is_rule=True)

    def _add(self, path: str, loading: Loading, bound: str, *, is_rule: bool = False) -> None:
        """Adds a file with its imports.

        `bound` is the folder that it may not lead out of; the user's own files have none.
        """
        paths = [os.path.normpath(path)]
        if not (os.path.isfile(path) and self._may_read(path, bound)):
            return
        for _ in range(_IMPORT_HOPS + 1):
            imported: list[str] = []
            for each in paths:
                real = os.path.realpath(each)
                is_known = real in self._found and (self._found[real] != "never" or loading == "never")
                if is_known or self._is_excluded(each) or len(self._found) >= MAX_FILES:
                    continue
                text = _text_of(real)
                is_scoped = is_rule and loading == "start" and _is_for_some_paths(text)
                self._found[real] = "demand" if is_scoped else loading
                imported += [found for found in _imports(real, text) if not bound or self._may_import(found)]
            paths = imported

    def _may_read(self, path: str, bound: str) -> bool:
        if not bound or is_within(os.path.realpath(path), bound) or self._may_leave():
            return True
        self._problems.append(f"{path} leads outside {bound} and was not read.")
        return False

    def _may_import(self, path: str) -> bool:
        return is_within(os.path.realpath(path), self._project.root) or self._may_leave()

    def _may_leave(self) -> bool:
        """Whether the user let the client follow this project's imports out of its folder."""
        if self._is_outside_approved is None:
            project = self._project
            try:
                records = read_client_file(client_state_file(), limit=200_000_000).get("projects", {})
                ours = (
                    records.get(key.replace(os.sep, "/"), {}) for key in (project.root, project.main_root)
                )
                answers = [record.get("hasClaudeMdExternalIncludesApproved") for record in ours]
            except (DreamhooksError, AttributeError):
                answers = []
            self._is_outside_approved = True in answers
        return self._is_outside_approved

    def _is_excluded(self, path: str) -> bool:
        spellings = {each.replace(os.sep, "/") for each in (path, os.path.realpath(path))}
        return any(pattern.fullmatch(each) for pattern in self._excludes for each in spellings)


def _folders_above(folder: str) -> Iterator[str]:
    """The folders above, nearest first, without the file system's root."""
    while (folder := os.path.dirname(folder)) != os.path.dirname(folder):
        yield folder


def _packages(root: str) -> list[str]:
    """The folders below the root that have instructions of their own, as far as git knows of them."""
    globs = [f"*/{name}" for name in (*_OWN_NAMES, *_SHARED_NAMES, f"{_RULES}/*")]
    listed = run_git(root, "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *globs) or ""
    folders = {re.sub(r"(?s)(?:^|/)(?:\.claude/.*|[^/]*)$", "", path, count=1) for path in listed.split("\0")}
    return [os.path.normpath(os.path.join(root, folder)) for folder in sorted(folders - {""})]


def _text_of(path: str) -> str:
    try:
        saved = read_text(path)
    except DreamhooksError:
        return ""  # whoever reads its entries reports this
    return saved.text if saved else ""


def _is_for_some_paths(text: str) -> bool:
    return bool(set(re.findall(r"[^\s,\[\]\"']+", front_matter(text)[0].get("paths", ""))) - {"-", "**"})


def _imports(path: str, text: str) -> Iterator[str]:
    for block in blocks(text) if "@" in text else ():
        if block.form == "code" or (block.form == "paragraph" and block.text.startswith(("    ", "\t"))):
            continue
        for mention in IMPORT.findall(re.sub(r"(?s)`[^`]*`|<!--.*?-->", "", block.text)):
            name = os.path.expanduser(mention.replace("\\ ", " ").replace("\0", "").rstrip(".,;:)"))
            target = os.path.normpath(os.path.join(os.path.dirname(path), name))
            is_prose = target.lower().endswith(_PROSE_ENDINGS) or os.path.basename(target) == "README"
            if is_prose and os.path.isfile(target):
                yield target


def _as_pattern(glob: str) -> re.Pattern[str] | None:
    """The glob as a pattern, or None if its braces or brackets do not close. The client matches absolute paths."""
    pattern, depth = "", 0
    for part in re.findall(r"(?s)\*\*/?|\[[^\]]+\]|.", glob):
        depth += (part == "{") - (part == "}")
        if len(part) > 2 and part[0] == "[":
            pattern += part.replace("[!", "[^", 1)
        else:
            pattern += "|" if part == "," and depth else _GLOB_PARTS.get(part, re.escape(part))
    try:
        return re.compile(pattern)
    except re.error:
        return None
