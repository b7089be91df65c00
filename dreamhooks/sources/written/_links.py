"""Finds the references to a note file: wiki links, Markdown links, imports and bare file names."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import quote, unquote

from dreamhooks.core._markdown import blocks, front_matter
from dreamhooks.core._paths import relative_path
from dreamhooks.sources.written._written import Written, WrittenFile

_REFERENCE = re.compile(
    r"\[\[(?P<wiki>[^\[\]|#\r\n]{1,200})(?:#[^\[\]|\r\n]*)?(?:\|(?P<alias>[^\[\]\r\n]*))?\]\]"
    r"|\[(?P<label>[^\[\]\r\n]*)\]\((?P<target><[^<>\r\n]+>|[^()\s]+)(?:[ \t]+\"[^\"\r\n]*\")?\)"
    r"|(?<![\w./~-])(?P<bare>[\w./~-]+\.md)\b"
)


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
    """`[[release-steps]]` is how people and models link release_steps.md."""
    return re.sub(r"[\W_]+", "-", name.strip().casefold().removesuffix(".md")).strip("-")


def _stem(path: str) -> str:
    return os.path.splitext(os.path.basename(path))[0]
