"""What the agent is already told in writing: CLAUDE.md and its kin, auto memory, and other files of lessons."""

import math
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from dreamhooks._core.documents import display_path, find_documents
from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.paths import is_within, relative_path
from dreamhooks._core.project import Project
from dreamhooks._core.secrets.redact import redact
from dreamhooks._core.settings import Settings
from dreamhooks._core.text_files import SavedText, read_text
from dreamhooks._sources.written.auto_memory import (
    INDEX_LINE,
    auto_memory_dir,
    is_auto_memory_on,
    is_index,
    last_loaded_line,
    linked_topics,
    settings_layers,
    whole_topic,
)
from dreamhooks._sources.written.loaded import IMPORT, InstructionFiles, Loading
from dreamhooks._text.markdown import (
    MAX_WRITTEN_CHARS,
    Block,
    Form,
    blank_private,
    blocks,
    front_matter,
    without_marker,
)

# A longer topic file holds many facts, and is read as its bullets and paragraphs.
_MAX_WHOLE_CHARS = 2_000
_MAX_ENTRY_CHARS = 4_000

_LESSONS_HEADING = re.compile(
    r"(?<!release )\bnotes?\b|\b(?:lessons?|learnings?|learn(?:ed|t)|gotchas?|pitfalls?|caveats?|quirks?|tips"
    r"|footguns?|traps|mistakes|memor(?:y|ies)$|known issues|troubleshooting|things to (?:know|remember)"
    r"|notas|lecciones|lições|leçons|pièges|remarques|hinweise|notizen|fallstricke)\b"
    r"|注意|教训|教訓|经验|备注|筆記|笔记|メモ(?!リ)",
    re.IGNORECASE,
)

# Which entries of a file are lessons: all, those under a heading that says so, or none.
Role = Literal["memory", "notes", "instructions", "rules"]


@dataclass(frozen=True)
class WrittenEntry:
    path: str  # absolute, with links resolved
    name: str  # for people
    line: int  # counted from 1
    last_line: int
    heading: str
    text: str  # redacted
    is_lesson: bool  # consolidation may propose to change it
    form: Form | Literal["topic", "index"] = "item"  # a whole topic file; a line of MEMORY.md that links one
    loading: Loading = "start"
    context: str = ""  # its headings and its table's header, which may reverse what it says

    @property
    def place(self) -> str:
        return self.name if self.form == "topic" else f"{self.name}:{self.line}"


@dataclass(frozen=True)
class WrittenFile:
    name: str
    role: Role
    saved: SavedText = field(repr=False)  # not redacted


@dataclass
class Written:
    entries: list[WrittenEntry] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    files: dict[str, WrittenFile] = field(default_factory=dict)  # by path
    memory_dir: str = ""
    chars: int = 0  # of all files, those that were left out included

    @property
    def loaded(self) -> list[WrittenEntry]:
        """The entries that reach the agent. Only these make a lesson "already written"."""
        return [entry for entry in self.entries if entry.loading != "never"]


def written_entries(project: Project, settings: Settings) -> Written:
    written = Written()
    root, problems = project.root, written.problems
    layers = settings_layers(project, problems)
    instructions = InstructionFiles(project, list(layers.values()), problems).find()
    written.memory_dir = auto_memory_dir(project, layers)
    _read_auto_memory(written, instructions, is_auto_memory_on(layers))
    for name in settings["consolidate.notes"]:
        paths = find_documents(root, [name], problems)
        if not paths:
            problems.append(f"The setting consolidate.notes names {name}, where there are no notes.")
        for path in paths:
            _read(written, path, display_path(path, root), "notes", instructions.get(path, "never"))
    for path, loading in instructions.items():
        _read(written, path, display_path(path, root), _role(path, root), loading)
    return written


def _read_auto_memory(written: Written, instructions: dict[str, Loading], is_on: bool) -> None:
    """Reads the auto memory.

    The client loads the start of the index, which sends the agent to the topics that it names.
    """
    folder, linked = written.memory_dir, set[str]()
    paths = find_documents(folder, ["."], written.problems)
    index = next((path for path in paths if os.path.dirname(path) == folder and is_index(path)), "")
    for path in sorted(paths, key=lambda path: path != index):
        loading: Loading = "start" if is_on and path == index else "demand" if path in linked else "never"
        name = f"auto memory: {display_path(path, folder)}"
        _read(written, path, name, "memory", instructions.get(path, loading))
        if loading == "start" and path in written.files:
            linked = linked_topics(folder, written.files[path].saved.text)


def _role(path: str, root: str) -> Role:
    """What may be done to the file.

    What lies outside the checkout holds for other projects too, so this one's records never change it.
    """
    parts = relative_path(path, root)
    is_fixed = not is_within(path, root) or parts.startswith(".agent/") or "/.claude/rules/" in f"/{parts}"
    return "rules" if is_fixed else "instructions"


def _read(written: Written, path: str, name: str, role: Role, loading: Loading) -> None:
    if path in written.files or written.chars > MAX_WRITTEN_CHARS:
        return
    try:
        saved = read_text(path)
    except DreamhooksError as error:
        written.problems.append(str(error))
        return
    written.chars += len(saved.raw) if saved else 0
    if written.chars > MAX_WRITTEN_CHARS:
        written.problems.append(
            f"The notes are over the limit of {MAX_WRITTEN_CHARS:,} characters together, so {name} and those"
            " after it were not read. Shorten them."
        )
    elif saved:
        written.files[path] = file = WrittenFile(name, role, saved)
        written.entries += _entries(path, file, loading)


def _entries(path: str, file: WrittenFile, loading: Loading) -> Iterator[WrittenEntry]:
    text = blank_private(file.saved.text)
    lists_topics = file.role == "memory" and is_index(path)
    if file.role == "memory" and not lists_topics and 0 < len(whole := whole_topic(text)) <= _MAX_WHOLE_CHARS:
        title, last_line = redact(front_matter(text)[0].get("name", "")), text.rstrip().count("\n") + 1
        yield WrittenEntry(path, file.name, 1, last_line, title, redact(whole), True, "topic", loading)
        return
    found = list(blocks(text))
    titles = {block.text for block in found if block.level == 1}
    cut = last_loaded_line(text) if lists_topics else math.inf
    for block in _with_their_code(found):
        body = redact(without_marker(block.text))
        if not re.search(r"\w", body) or IMPORT.fullmatch(body):
            continue
        yield WrittenEntry(
            path,
            file.name,
            block.start + 1,
            block.end,
            redact(block.headings[-1]) if block.headings else "",
            body[:_MAX_ENTRY_CHARS],
            file.role in ("memory", "notes")
            or (file.role == "instructions" and _is_under_lessons(block, titles)),
            "index" if lists_topics and INDEX_LINE.match(body) else block.form,
            loading if block.end <= cut else "never",
            redact(" > ".join(filter(None, (*block.headings, block.header)))),
        )


def _with_their_code(found: list[Block]) -> Iterator[Block]:
    """The blocks, each paragraph joined with the example below it."""
    held: Block | None = None
    for block in found:
        if held and held.form == "paragraph" and block.form == "code" and block.start - held.end <= 1:
            held = held._replace(end=block.end, text=f"{held.text}\n{block.text}")
            continue
        if held:
            yield held
        held = None if block.form == "heading" else block
    if held:
        yield held


def _is_under_lessons(block: Block, titles: set[str]) -> bool:
    """Whether a heading above it announces lessons.

    A title such as "Project notes" does not turn every section below it into notes.
    """
    sections = [heading for heading in block.headings[:-1] if heading not in titles]
    return any(_LESSONS_HEADING.search(heading) for heading in (*sections, *block.headings[-1:]))
