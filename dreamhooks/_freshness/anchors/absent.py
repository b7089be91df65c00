"""Anchors for what a mined lesson cites and only git still knows.

A session may be older than the checkout, or come from another branch. Such a lesson is then withheld here
until it has been verified or the branch is merged.
"""

import os
from collections.abc import Iterator

from dreamhooks._core.git import run_git
from dreamhooks._core.memory import Anchor
from dreamhooks._core.project import Project
from dreamhooks._freshness.anchors.finder import COMMAND_FILES
from dreamhooks._freshness.anchors.mentions import read_mentions
from dreamhooks._freshness.checkout import is_relative

_MOST_MENTIONS = 4


def absent_anchors(project: Project, text: str) -> Iterator[Anchor]:
    root, mentions = project.root, read_mentions(text)
    if not project.git_dir:
        return
    for path in mentions.paths[:_MOST_MENTIONS]:
        is_absent = "/" in path and is_relative(path) and not os.path.lexists(os.path.join(root, path))
        if is_absent and _was_committed(root, path):
            yield Anchor(path)
    for runner, command in mentions.commands[:_MOST_MENTIONS]:
        file, spelling = COMMAND_FILES[runner][0]
        if runner == "script" and _is_a_former_script(root, file, f'"{command}":'):
            yield Anchor(file, spelling.format(command))


def _is_a_former_script(root: str, file: str, key: str) -> bool:
    is_anywhere = run_git(root, "grep", "--untracked", "-lF", "-e", key, "--", f"*{file}")
    return not is_anywhere and _was_committed(root, file, f"-S{key}")


def _was_committed(root: str, path: str, *options: str) -> bool:
    return bool(
        run_git(root, "log", "--all", "--max-count=1", "--format=%h", *options, "--", f":(literal){path}")
    )
