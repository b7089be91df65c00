"""Finds the checkout for a git directory, such as a bare repository or a submodule's. Few hooks need this."""

import os

from dreamhooks._core.files import read_small, signature


def is_bare(git_dir: str) -> bool:
    return _core_setting(git_dir, "bare").lower() in ("true", "yes", "on", "1")


def checkout_of(git_dir: str) -> str:
    """Its own working tree; failing that the worktree on its default branch, or the one used last; or ""."""
    if named := _core_setting(git_dir, "worktree"):
        own = os.path.join(git_dir, named)
    else:
        own = os.path.dirname(git_dir) if os.path.basename(git_dir) == ".git" else ""
    if own and not is_bare(git_dir) and os.path.exists(os.path.join(own, ".git")):
        return own
    folder, default = os.path.join(git_dir, "worktrees"), read_small(os.path.join(git_dir, "HEAD"))
    ranked = []
    for name in os.listdir(folder) if os.path.isdir(folder) else ():
        notes = os.path.join(folder, name)
        marker = os.path.join(notes, read_small(os.path.join(notes, "gitdir")).strip())
        if os.path.isfile(marker):
            is_default = read_small(os.path.join(notes, "HEAD")) == default
            ranked.append((is_default, signature(os.path.join(notes, "index"))[1:2], os.path.dirname(marker)))
    return max(ranked)[2] if ranked else ""


def _core_setting(git_dir: str, name: str) -> str:
    """The value of a `core` setting, read as git writes it.

    Starting git would cost a hook more than all its other work.
    """
    text = "\n".join(read_small(os.path.join(git_dir, file)) for file in ("config", "config.worktree"))
    section = found = ""
    for line in map(str.strip, text.split("\n")):
        key, _, value = line.partition("=")
        if line.startswith("["):
            section = line.lower()
        elif section == "[core]" and key.strip().lower() == name:
            found = value.strip().strip('"')
    return found
