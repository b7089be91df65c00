"""ARCHITECTURE.md and STRUCTURE.md, or their outlines where they do not fit."""

from collections.abc import Iterator

from dreamhooks._core.documents import DOCUMENTS, MAX_DOCUMENT_BYTES, document_path
from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.secrets.redact import redact
from dreamhooks._core.text_files import read_text
from dreamhooks._recall.brief.section import BriefEntry, Drafting, Section
from dreamhooks._text.markdown import blocks
from dreamhooks._text.prompting import fence, one_line, shorten

_OUTLINE_CHARS = 240


def _entries(drafting: Drafting) -> Iterator[BriefEntry]:
    if not drafting.settings["inject_docs"]:
        return
    texts = {name: text for name in DOCUMENTS if (text := _read(drafting, name))}
    share = drafting.max_bytes // 3
    pointers = {name: _pointer(name, text) for name, text in texts.items()}
    for name, text in texts.items():
        # One document in full must leave room for the pointer to the other.
        reserved = sum(len(pointer.encode()) for other, pointer in pointers.items() if other != name)
        whole = _whole(name, text) if len(text) < share else ""
        if whole and len(f"## {SECTION.heading}\n{whole}\n\n".encode()) + reserved <= share:
            yield BriefEntry(whole, shorter=pointers[name])
        else:
            yield BriefEntry(pointers[name], shorter=f"- Read {name} when you need it.")


def _read(drafting: Drafting, name: str) -> str:
    drafting.watch(name)
    try:
        saved = read_text(document_path(drafting.project.root, name), MAX_DOCUMENT_BYTES)
    except DreamhooksError:
        return ""
    return saved.text.strip() if saved else ""


def _whole(name: str, text: str) -> str:
    """The whole file, quoted, so that its headings cannot pass for the brief's."""
    lines = (
        f"> {line[: len(line) - len(line.lstrip())]}{one_line(line)}" for line in redact(text).splitlines()
    )
    return fence("repository-file", "\n".join(line.rstrip() for line in lines), name=name)


def _pointer(name: str, text: str) -> str:
    headings = [block for block in blocks(text) if block.form == "heading"]
    titles = [block.text for block in headings if block.level == 2] or [block.text for block in headings]
    outline = shorten(one_line(redact("; ".join(titles))), _OUTLINE_CHARS)
    return f"- Read {name} when you need it." + (f" It covers: {outline}" if outline else "")


SECTION = Section(
    "documents", 55, "The repository's documents (not the user's words)", _entries, is_background=True
)
