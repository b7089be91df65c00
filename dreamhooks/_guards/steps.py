"""Takes a tool call apart into the steps that a guard can be about. Light enough for the hooks."""

import os

from dreamhooks._core.tool_names import EDITING_TOOLS, SHELL_TOOLS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from dreamhooks._shell.syntax import Command

MAX_COMMAND_CHARS = 20_000
SIGNS_OF_EDITS = ("echo", "printf", "<<", "sed")
_MAX_PATH_CHARS = 4_096
_MAX_TEXT_CHARS = 1_000_000
_MOST_EDITED_FILES = 50
_NEW_BRANCH = ("-b", "-B", "-c", "-C", "--create", "--orphan")


class Checkout:
    """What the guards know of the place in which a session works."""

    def __init__(self, root: str, branch: str | None = None) -> None:
        self.root = root
        self.branch = branch  # given for what is past or made up, of which the disk says nothing
        self._ignored: list[str] | None = None

    def relative(self, path: str) -> str | None:
        """An absolute path counted from the root, or None for one outside."""
        root, full = self.root.rstrip(os.sep) + os.sep, path.rstrip(os.sep) + os.sep
        if path and not full.startswith(root) and "\0" not in full:
            full = os.path.realpath(full) + os.sep  # the checkout may have been entered through a link
        return full[len(root) : -1].replace(os.sep, "/") if path and full.startswith(root) else None

    def branch_at(self, folder: str) -> str:
        if self.branch is not None or not folder:
            return self.branch or ""
        from dreamhooks._core.git import head_of
        from dreamhooks._core.project import find_project

        here = find_project(folder)
        return head_of(here.root, here.git_dir).strip().partition("refs/heads/")[2] if here.git_dir else ""

    def text_of(self, path: str) -> str:
        from dreamhooks._core.files import read_small

        return read_small(path, _MAX_TEXT_CHARS) if self.branch is None and os.path.isfile(path) else ""

    def ignored(self) -> list[str]:
        """The lines of the root's ignore files. Asking git would take longer than all the rest of a hook."""
        if self._ignored is None:
            from dreamhooks._core.files import read_small

            files = (f"{self.root}/.git/info/exclude", f"{self.root}/.gitignore")
            lines = (line.strip() for file in files for line in read_small(file).split("\n"))
            self._ignored = [line for line in lines if line and line[0] != "#"]
        return self._ignored


class Step:
    """One command, edit, tool call or prompt, or the end of a turn."""

    command: "Command | None" = None
    programs: "list[list[str]]"  # of a command, the outermost first
    switched_to: str | None = None  # the branch, if an earlier command of its line changed it
    old_text: str | None = ""  # what an edit replaces; None for the whole file
    is_last = True  # of its line, and so surely part of a failure

    def __init__(self, kind: str, name: str, text: str, checkout: Checkout, place: str = "") -> None:
        self.kind = kind  # run, edit, tool, prompt or finish
        self.name = name  # of the tool, or the edited path counted from the root
        self.text = text[:_MAX_TEXT_CHARS]
        self.checkout = checkout
        self.place = place  # the command's folder or the edited file
        self.is_inside = kind != "run" or checkout.relative(place) is not None

    @property
    def branch(self) -> str:
        if self.switched_to is not None:
            return self.switched_to
        return self.checkout.branch_at(self.place or self.checkout.root)

    def replaced_text(self) -> str:
        return self.checkout.text_of(self.place) if self.old_text is None else self.old_text


def steps_of(tool: str, arguments: "Mapping[str, object]", cwd: str, checkout: Checkout) -> list[Step]:
    """The call's steps in the order in which they happen."""
    cwd, command = cwd or checkout.root, arguments.get("command")
    steps = [Step("tool", tool, "\n".join(map(str, arguments.values())), checkout)]
    if tool in SHELL_TOOLS and isinstance(command, str) and len(command) <= MAX_COMMAND_CHARS:
        steps += _of_command(command, cwd, checkout)
    path = arguments.get("file_path") or arguments.get("notebook_path")
    if tool in EDITING_TOOLS and isinstance(path, str):
        edits = arguments.get("edits")
        parts = [each for each in edits if isinstance(each, dict)] if isinstance(edits, list) else [arguments]
        new = (each.get(name, "") for each in parts for name in ("new_string", "content", "new_source"))
        for step in _edit(os.path.normpath(os.path.join(cwd, path)), "\n".join(map(str, new)), checkout):
            old = "\n".join(str(each.get("old_string", "")) for each in parts)
            step.old_text = None if tool == "Write" else old
            steps.append(step)
    return steps


def _edit(path: str, text: str, checkout: Checkout) -> list[Step]:
    name = checkout.relative(path) if len(path) <= _MAX_PATH_CHARS else None
    return [Step("edit", name, text, checkout, path)] if name else []


def _of_command(line: str, cwd: str, checkout: Checkout) -> list[Step]:
    from dreamhooks._shell.folders import commands_in_folders, working_folder
    from dreamhooks._shell.programs import unwrapped

    steps: list[Step] = []
    switched: dict[bool, str] = {}  # inside the checkout, and elsewhere
    room = _MOST_EDITED_FILES if any(sign in line for sign in SIGNS_OF_EDITS) else 0
    for command, folder in commands_in_folders(line, cwd):
        words = " ".join(command)
        takes_more = "$" in words or command.has_inline_input or command.piped_from is not None
        step = Step("run", "", line if takes_more else words, checkout, working_folder(command, folder))
        step.command, step.programs = command, unwrapped(command, behind_runners=True)
        own = [step]
        if room > 0:
            from dreamhooks._shell.edits import written_files

            added = "" if "sed" in command else step.text  # a script for sed holds the old text too
            own += [e for path in written_files(command, folder)[:room] for e in _edit(path, added, checkout)]
            room -= len(own) - 1
        for each in own:
            each.switched_to, each.is_last = switched.get(each.is_inside), False
        if (branch := switches_to(step)) is not None:
            switched[step.is_inside] = branch
        steps += own
    for step in [each for each in steps if each.command and not each.command.is_nested][-1:]:
        step.is_last = True
    return steps


def switches_to(step: Step) -> str | None:
    """The branch after a `git switch` or `git checkout`, which is "" if it is not known. None for other commands."""
    from dreamhooks._shell.programs import split_arguments

    name, *arguments = step.programs[-1] if step.programs else [""]
    operands, flags = split_arguments(name, arguments) if name == "git" else ([], set())
    if operands[:1] not in (["switch"], ["checkout"]) or not operands[1:] or "--" in arguments:
        return None
    target = operands[1]
    may_restore = operands[0] == "checkout" and flags.isdisjoint(_NEW_BRANCH)
    if may_restore and (operands[2:] or os.path.exists(os.path.join(step.place, target))):
        return None
    return "" if target == "-" or "$" in target or "--detach" in flags else target
