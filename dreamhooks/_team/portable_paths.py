"""Rewrites the paths in a text so that they mean the same on a teammate's machine."""

import os
import re

from dreamhooks._core.project import Project

_USER_FOLDER = re.compile(
    r"(?<![\w.~/-])(?:(?:/mnt/[a-z]|/var)?/(?:home|Users)/[^\s/`'\"]+|/root(?=/)|[A-Za-z]:[\\/]+Users[\\/]+[^\s\\/`'\"]+)"
)


def with_portable_paths(project: Project, text: str) -> str:
    """The text without this user's paths.

    Another home, such as a container's /home/node, may be what the text is about.
    """
    for root in sorted({project.root, project.main_root}, key=len, reverse=True):
        text = re.sub(rf"(?<![\w.~/-]){re.escape(root)}(?:/(?=[\w.])|(?![\w-]))", _relative, text)
    home = os.path.expanduser("~").rstrip("/")
    return re.sub(rf"(?<![\w.~/-]){re.escape(home)}(?![\w-]|\.\w)", "~", text) if home else text


def without_user_folders(text: str) -> str:
    return _USER_FOLDER.sub("~", text)


def _relative(root: re.Match[str]) -> str:
    return "" if root[0].endswith("/") else "."
