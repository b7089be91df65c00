"""Drafts edits to written entries. Every byte that an edit does not name stays as it is."""

import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, count, pairwise
from urllib.parse import quote, unquote

from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.file_edit import FileEdit, Splice, content_hash
from dreamhooks._core.paths import relative_path
from dreamhooks._core.secrets.redact import redact
from dreamhooks._core.text_files import SavedText
from dreamhooks._sources.written.auto_memory import INDEX
from dreamhooks._sources.written.written import Written, WrittenEntry, WrittenFile
from dreamhooks._text.markdown import MARKER, blocks, front_matter, split_lines
from dreamhooks._text.prompting import one_line, shorten

_REFERENCE = re.compile(
    r"\[\[(?P<wiki>[^\[\]|#\r\n]{1,200})(?:#[^\[\]|\r\n]*)?(?:\|(?P<alias>[^\[\]\r\n]*))?\]\]"
    r"|\[(?P<label>[^\[\]\r\n]*)\]\((?P<target><[^<>\r\n]+>|[^()\s]+)(?:[ \t]+\"[^\"\r\n]*\")?\)"
    r"|(?<![\w./~-])(?P<bare>[\w./~-]+\.md)\b"
)


_BREAK = r"\r\n|\r|\n"


@dataclass(frozen=True)
class Link:
    path: str  # of the file that it stands in
    line: int
    match: re.Match[str]  # in that file's raw text

    def pointing_to(self, target: str, file: WrittenFile) -> str:
        match = self.match
        relative = relative_path(target, os.path.dirname(self.path))
        if match["wiki"] and file.role == "memory":
            name = front_matter(file.saved.text)[0].get("name", "")
            name = name if re.fullmatch(r"[\w-]+", name) else _stem(target)
            return f"[[{name}|{match['alias']}]]" if match["alias"] else f"[[{name}]]"
        if file.role != "memory" and not match["target"]:
            return file.name
        if file.role != "memory":
            return f"{match['label']} (see {file.name})"
        return f"[{match['label']}]({quote(relative)})" if match["target"] else relative

    @property
    def as_words(self) -> str:
        """What is left of it when its target is gone."""
        match = self.match
        return match["alias"] or match["wiki"] or match["label"] or match["bare"] or ""


def links_to(target: str, written: Written) -> Iterator[Link]:
    title = front_matter(written.files[target].saved.text)[0].get("name", "")
    names = {_wiki_key(_stem(target)), _wiki_key(title)} - {""}
    for path, file in written.files.items():
        if path == target:
            continue
        raw = file.saved.raw
        found = [match for match in _REFERENCE.finditer(raw) if _leads_to(match, path, target, names)]
        code = [block for block in blocks(file.saved.text) if block.form == "code"] if found else []
        for match in found:
            line = len(re.findall(r"\r\n|\r|\n", raw[: match.start()]))
            if not any(block.start <= line < block.end for block in code):
                yield Link(path, line + 1, match)


def _leads_to(match: re.Match[str], path: str, target: str, names: set[str]) -> bool:
    if match["wiki"]:
        return _wiki_key(match["wiki"]) in names
    name = match["bare"] or unquote(match["target"].strip("<>").partition("#")[0]).replace("\0", "")
    return os.path.realpath(os.path.join(os.path.dirname(path), os.path.expanduser(name))) == target


def _wiki_key(name: str) -> str:
    """The name in the form in which wiki links match.

    `[[release-steps]]` is how people and models link release_steps.md.
    """
    return re.sub(r"[\W_]+", "-", name.strip().casefold().removesuffix(".md")).strip("-")


def _stem(path: str) -> str:
    return os.path.splitext(os.path.basename(path))[0]


class NoSuchWords(DreamhooksError):
    """The words to replace are not in the entry."""


class NeedsAPerson(DreamhooksError):
    """The edit is sound, but only a person can make it."""


class WrittenDraft:
    """The edits of one proposal, against the files as `written` read them."""

    def __init__(self, written: Written) -> None:
        self.written = written
        self.references: list[str] = []  # for people: each link that the edits repoint or remove
        self._spans: dict[str, list[tuple[int, int, str]]] = {}
        self._removed: list[tuple[WrittenEntry, WrittenEntry | None]] = []

    def replace(self, entry: WrittenEntry, old: str, new: str) -> None:
        """Swaps words wherever the entry has them, however they are wrapped."""
        start, end = self._span(entry)
        raw = self._saved(entry.path).raw
        words = r"\s+".join(map(re.escape, old.split()))
        pattern = re.compile(rf"(?<![A-Za-z0-9](?=[A-Za-z0-9])){words}(?!(?<=[A-Za-z0-9])[A-Za-z0-9])")
        matches = list(pattern.finditer(raw, start, end)) if words else []
        if not matches:
            raise NoSuchWords(f"{entry.place} does not say “{shorten(one_line(old), 80)}”.")
        for match in [match for match in matches if not _is_part_of_a_name(match)] or matches:
            self._put(entry.path, *match.span(), _fitted(one_line(new), raw, match))

    def extend(self, entry: WrittenEntry, words: str) -> None:
        """Adds a sentence to the end of an entry."""
        start, end = self._span(entry)
        saved = self._saved(entry.path)
        body = saved.raw[start:end].rstrip()
        gap = saved.newline * 2 if entry.form == "topic" else " "
        if body.endswith(("```", "~~~")) and entry.form != "topic":
            gap = saved.newline + ("  " if entry.form == "item" else "")
        elif entry.form == "row":
            body = body.rstrip("|").rstrip()
        self._put(entry.path, start + len(body), start + len(body), gap + one_line(words))

    def remove(self, entry: WrittenEntry, successor: WrittenEntry | None = None) -> None:
        """Drops an entry. Links to a topic file move to its successor, or become plain words."""
        start, end = self._span(entry)
        if entry.form == "topic":
            self._removed.append((entry, successor))
            start, end = 0, len(self._saved(entry.path).raw)
        else:
            raw = self._saved(entry.path).raw
            blank = re.compile(rf"[ \t]*(?:{_BREAK})").match(raw, end)
            if blank and entry.line > 1 and not split_lines(raw)[entry.line - 2].strip():
                end = blank.end()
        self._put(entry.path, start, end, "")

    def add_after(self, entry: WrittenEntry, text: str) -> None:
        """Adds a bullet below a bullet, in its style, or below a paragraph."""
        start, end = self._span(entry)
        saved = self._saved(entry.path)
        marker = MARKER.match(saved.raw, start)
        if marker:
            number = marker[2][:-1]
            lead = marker[0].replace(number, str(int(number) + 1)) if number else marker[0]
        else:
            lead = f"{saved.newline}- "
        self._insert_line(entry.path, end, lead + one_line(text))

    def add_topic(self, title: str, text: str, kind: str) -> str:
        """A new auto memory file and its line in the index. Returns the file's name."""
        folder, text = self.written.memory_dir, one_line(text)
        index = os.path.join(folder, INDEX)
        if os.path.lexists(index) and index not in self.written.files:
            raise NeedsAPerson(f"{index} could not be read.")
        title = shorten(one_line(re.sub(r"[\[\]]", "", title)), 60) or "Note"
        slug = re.sub(r"[\W_]+", "-", title.casefold()).strip("-") or "note"
        slugs = (slug if number == 1 else f"{slug}-{number}" for number in count(1))
        slug = next(one for one in slugs if not os.path.lexists(os.path.join(folder, f"{kind}_{one}.md")))
        name, hook = f"{kind}_{slug}.md", shorten(text, 150)
        description = json.dumps(hook, ensure_ascii=False)
        content = f"---\nname: {slug}\ndescription: {description}\nmetadata:\n  type: {kind}\n---\n\n{text}\n"
        self._put(os.path.join(folder, name), 0, 0, content.replace("\n", self._saved(index).newline))
        listed = self._index_lines()
        at = self._span(listed[-1])[1] if listed else len(self._saved(index).raw)
        self._insert_line(index, at, f"- [{title}]({name}) — {hook}")
        return name

    def finish(self) -> tuple[FileEdit, ...]:
        gone = {entry.path for entry, _ in self._removed}
        for entry, successor in self._removed:
            for link in links_to(entry.path, self.written):
                if link.path not in gone:
                    self._repoint(link, successor)
        return tuple(self._file_edit(path, path in gone) for path in self._spans)

    def _repoint(self, link: Link, successor: WrittenEntry | None) -> None:
        files, (start, end) = self.written.files, link.match.span()
        if any(at < end and start < to for at, to, _ in self._spans.get(link.path, [])):
            return
        place = f"{files[link.path].name}:{link.line} {redact(link.match[0])}"
        listing = next((e for e in self._index_lines() if (e.path, e.line) == (link.path, link.line)), None)
        needs_line = successor and files[successor.path].role == "memory" and not self._is_listed(successor)
        if listing and listing.text.count("](") == 1 and link.match["target"] and not needs_line:
            self.remove(listing)
            self.references.append(f"{place} (line removed)")
            return
        if successor and successor.path != link.path:
            new = link.pointing_to(successor.path, files[successor.path])
            self.references.append(f"{place} → {new}")
        else:
            new = link.as_words
            self.references.append(f"{place} ({'left as it is' if new == link.match[0] else 'unlinked'})")
        if new != link.match[0]:
            self._put(link.path, start, end, new)

    def _is_listed(self, entry: WrittenEntry) -> bool:
        index = os.path.join(self.written.memory_dir, INDEX)
        return entry.path == index or any(link.path == index for link in links_to(entry.path, self.written))

    def _index_lines(self) -> list[WrittenEntry]:
        return [entry for entry in self.written.entries if entry.form == "index"]

    def _saved(self, path: str) -> SavedText:
        return self.written.files[path].saved if path in self.written.files else SavedText("")

    def _span(self, entry: WrittenEntry) -> tuple[int, int]:
        offsets = [0, *accumulate(map(len, split_lines(self._saved(entry.path).raw)))]
        return offsets[entry.line - 1], offsets[entry.last_line]

    def _insert_line(self, path: str, at: int, line: str) -> None:
        saved = self._saved(path)
        is_open = at > 0 and saved.raw[at - 1] not in "\r\n"
        self._put(path, at, at, saved.newline + line if is_open else line + saved.newline)

    def _put(self, path: str, start: int, end: int, new: str) -> None:
        if (start, end, new) not in self._spans.setdefault(path, []):
            self._spans[path].append((start, end, new))

    def _file_edit(self, path: str, deletes: bool) -> FileEdit:
        saved, spans = self._saved(path), sorted(self._spans[path])
        name = self.written.files[path].name if path in self.written.files else path
        if any(later[0] < earlier[1] for earlier, later in pairwise(spans)):
            raise NoSuchWords(f"Two edits to {name} overlap.")
        splices = []
        for start, end, new in spans:
            old = saved.raw[start:end]
            if redact(old) != old:  # a proposal keeps the bytes that it replaces
                raise NeedsAPerson(f"That part of {name} holds a secret, so edit it yourself.")
            if saved.encoding == "cp1252":
                new = new.replace("→", "->")
            try:
                encoded = new.encode(saved.encoding)
            except UnicodeEncodeError:
                raise NeedsAPerson(
                    f"{name} is saved as {saved.encoding}, which cannot hold the new text.",
                    "Save it as UTF-8.",
                ) from None
            splices.append(Splice(len(saved.encode(saved.raw[:start])), old.encode(saved.encoding), encoded))
        before = saved.encode(saved.raw) if path in self.written.files else None
        if deletes:
            return FileEdit.between(path, before, None)
        return FileEdit(path, content_hash(before), tuple(splices))


def _is_part_of_a_name(match: re.Match[str]) -> bool:
    """Whether the match is only part of a name, as 3 is of 3.11, and npm of npm_config."""
    before, after = match.string[max(0, match.start() - 2) : match.start()], match.string[match.end() :][:2]
    return bool(re.fullmatch(r"\w[._-]", before) or re.fullmatch(r"[._-]\w", after))


def _fitted(new: str, raw: str, match: re.Match[str]) -> str:
    """The new words, changed so that a front matter field stays valid YAML."""
    line = re.split(_BREAK, raw[: match.start()])[-1]
    field = re.fullmatch(r"(?:description|name):[ \t]*(['\"]?).*", line)
    if not field:
        return new
    if field[1] == '"':
        return json.dumps(new, ensure_ascii=False)[1:-1]
    if field[1]:
        return new.replace("'", "''")
    new = new.replace(": ", ", ").replace(" #", " ")
    return new.replace("`", "").lstrip("*&!|>%@[{'\"") if line.rstrip().endswith(":") else new
