"""Finds the text files that a setting names, without following a clone's links out of the checkout."""

import os

from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.paths import is_within, relative_path

MAX_FILES = 2_000

_ENDINGS = (".md", ".markdown", ".mdx", ".txt", ".rst", ".adoc")

DOCUMENTS = ("ARCHITECTURE.md", "STRUCTURE.md")
MAX_DOCUMENT_BYTES = 100_000


def find_documents(root: str, names: list[str], problems: list[str]) -> list[str]:
    """The real paths of the named documents.

    A name is a file, a folder or a pattern; only an absolute one may lie outside `root`.
    """
    found: dict[str, None] = {}
    for name in names:
        name = os.path.expanduser(name)
        for path in _matches(root, name):
            real = os.path.realpath(path)
            is_own = os.path.isabs(name) and not is_within(os.path.normpath(path), root)
            bound = real if is_own else os.path.realpath(root)
            if not is_within(real, bound):
                problems.append(f"{path} leads outside {root} and was not read.")
            elif os.path.isdir(real):
                found |= dict.fromkeys(_folder(real, bound, problems))
            elif os.path.exists(real):
                found[real] = None
    return list(found)


def display_path(path: str, root: str) -> str:
    for folder, prefix in ((root, ""), (os.path.realpath(os.path.expanduser("~")), "~/")):
        if is_within(path, folder):
            return prefix + relative_path(path, folder)
    return path


def _matches(root: str, name: str) -> list[str]:
    path = os.path.join(root, name)
    if os.path.lexists(path):
        return [path]
    if any(character in name for character in "*?["):
        import glob

        return [os.path.join(root, match) for match in sorted(glob.glob(name, root_dir=root))]
    return []


def _folder(folder: str, bound: str, problems: list[str]) -> list[str]:
    def report(error: OSError) -> None:
        problems.append(f"{error.filename} cannot be read: {error.strerror}. Check its permissions.")

    found = []
    for parent, folders, files in os.walk(folder, onerror=report):
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name != "node_modules")
        for name in sorted(files):
            if name.lower().endswith(_ENDINGS) and not name.startswith("."):
                path = os.path.join(parent, name)
                if is_within(real := os.path.realpath(path), bound):
                    found.append(real)
                else:
                    problems.append(f"{path} leads outside {bound} and was not read.")
    if len(found) > MAX_FILES:
        problems.append(f"{folder} has more than {MAX_FILES:,} documents; the last by name were read.")
    return found[-MAX_FILES:]


def document_path(root: str, name: str) -> str:
    """Its real path. A clone's link must not turn another file, or one outside the checkout, into the document."""
    root = os.path.realpath(root)
    real = os.path.realpath(os.path.join(root, name))
    parts = real[len(root) :].lower().split(os.sep)
    if not is_within(real, root) or ".git" in parts or parts[-1] != name.lower():
        raise DreamhooksError(
            f"{name} is a link that leads outside the checkout or to a file of another name.",
            "Replace the link with a file.",
        )
    return real
