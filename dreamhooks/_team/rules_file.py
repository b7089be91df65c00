"""Writes a memory into `.claude/rules/`, which Claude Code loads with no plugin."""

import json
import os
import textwrap

from dreamhooks._core.change import Change, revise
from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.file_edit import FileEdit
from dreamhooks._core.memory import Memory, text_key
from dreamhooks._core.paths import is_within
from dreamhooks._core.project import Project
from dreamhooks._team.memory_file import file_stem
from dreamhooks._team.sharing import public_copy


def rules_path(project: Project, memory: Memory) -> str:
    public = public_copy(project, memory)
    return f".claude/rules/{file_stem(public)}-{text_key(public.text)[:6]}.md"


def sharing_as_rule(project: Project, memory: Memory) -> Change:
    """The change that writes the file, which is the team's from then on. The memory stays the user's."""
    if memory.status != "active" or memory.kind in ("note", "primer"):
        state = f"a {memory.kind}" if memory.status == "active" else memory.status
        raise DreamhooksError(
            f"Memory {memory.id} is {state}, so it stays as it is.",
            "`dreamhooks list` shows the ones that can be shared.",
        )
    path, text = rules_path(project, memory), public_copy(project, memory).text
    full = os.path.join(project.root, path)
    if not is_within(os.path.realpath(full), project.root):
        raise DreamhooksError(f"{path} leads out of the checkout.", "Replace the link with a folder.")
    if os.path.lexists(full):
        raise DreamhooksError(f"{path} exists already.", "Edit that file, or delete it and share again.")
    globs = "".join(f"  - {json.dumps(each, ensure_ascii=False)}\n" for each in memory.paths)
    content = f"---\npaths:\n{globs}---\n" * bool(globs) + f"- {textwrap.indent(text, '  ').lstrip()}\n"
    # The team has it now, so no dream proposes it for `.agent/`.
    edits = () if memory.author == "repository" else (revise(memory, trust="approved", shareable=False),)
    file = FileEdit.between(full, None, content.encode())
    return Change("shared", reason=f"to {path}", edits=edits, files=(file,), subject=text)
