"""Just enough of many languages to tell code from comments. String methods only: hooks cannot afford `re`."""

# ruff: noqa: SIM905 (as list literals these would take a line per word)

PROSE = frozenset("md mdx mdc markdown rst txt adoc org tex readme license changelog notice".split())
SECTIONED = frozenset("toml ini cfg conf editorconfig".split())
DATA = SECTIONED | frozenset("json jsonc json5 yaml yml properties env".split())
BUILD = frozenset("makefile gnumakefile mk justfile".split())

_NOT_CODE = PROSE | frozenset("lock sum log jsonl csv tsv snap map svg patch diff png jpg gif pdf".split())
_PYTHON = frozenset(("py", "pyi"))
_MARKUP = frozenset("html htm xml vue svelte astro csproj props plist".split())
_HASH = (DATA - {"json", "jsonc", "json5"}) | BUILD | _PYTHON
_HASH |= frozenset("rb sh bash zsh fish pl r jl ex exs nix ps1 cmake graphql graphqls dockerfile".split())
_HASH |= frozenset("gemfile rakefile tf hcl php bzl requirements".split())
_SLASH = frozenset(
    "c h cc cpp hpp m mm cs java kt kts scala groovy gradle swift go mod rs zig dart js jsx mjs cjs ts tsx "
    "mts cts json jsonc json5 vue svelte astro php proto prisma sol scss less tf hcl".split()
)
_DASH = frozenset(("sql", "lua", "hs", "elm"))
_TEST_FOLDERS = frozenset("test tests __tests__ testdata fixtures examples e2e".split())
_TRIPLE_QUOTES = ('"""', "'''")


def language_of(path: str) -> str:
    """The extension, or the name of a file such as a Makefile."""
    name = path.rpartition("/")[2].lower()
    if name == "cmakelists.txt":
        return "cmake"
    first = name.lstrip(".").partition(".")[0]
    last = name.rpartition(".")[2]
    if last in ("txt", "in") and "requirements" in "/".join(path.lower().split("/")[-2:]):
        return "requirements"
    return first if name.startswith((".env", "dockerfile.")) and last not in _SLASH | PROSE else last


def lists_python_packages(path: str) -> bool:
    return language_of(path) in ("requirements", "pipfile") or path.endswith("pyproject.toml")


def can_back(path: str) -> bool:
    """Whether such a file can back a memory.

    Prose repeats claims, and logs, lock files and our own files record them: none of that is proof.
    """
    is_record = path.startswith(".agent/") or path.endswith(("-lock.json", "-lock.yaml", "ignore", ".min.js"))
    return not is_record and language_of(path) not in _NOT_CODE


def is_test(path: str) -> bool:
    *folders, name = path.lower().split("/")
    is_test_file = name.startswith("test_") or any(mark in name for mark in ("_test.", ".test.", ".spec."))
    return is_test_file or not _TEST_FOLDERS.isdisjoint(folders)


def strip_comments(text: str, language: str) -> str:
    """The text without its comments and docstrings, line for line."""
    markers = _markers(language, text)
    if not markers:
        return text
    kept = []
    closer, is_comment, previous = "", False, ""
    for line in text.split("\n"):
        if closer or _has_any(line, markers):
            line, closer, is_comment = _strip_line(line, markers, closer, is_comment, previous)
        kept.append(line)
        previous = line.rstrip() or previous
    # A block that never closes was misread, and must not hide the code after it.
    return text if closer else "\n".join(kept)


def string_end(text: str, start: int) -> int:
    """The index after the string that opens at `start`, or -1 if its line does not close it."""
    quote = text[start]
    at = start + 1
    while at < len(text) and text[at] != "\n":
        if text[at] == quote:
            return at + 1
        at += 2 if text[at] == "\\" else 1
    return -1


def _markers(language: str, text: str) -> dict[str, str]:
    """What opens a comment, and what closes it ("" for the end of the line)."""
    markers = {}
    if language in _HASH or (text.startswith("#!") and language not in _SLASH):
        markers["#"] = ""
    if language in _SLASH:
        markers["//"] = ""
    if language in _SLASH or language in ("css", "sql"):
        markers["/*"] = "*/"
    if language in _DASH:
        markers["--"] = ""
    if language in _MARKUP:
        markers["<!--"] = "-->"
    if language in ("ini", "cfg"):
        markers[";"] = ""
    if language in _PYTHON:
        markers.update((quotes, quotes) for quotes in _TRIPLE_QUOTES)
    return markers


def _has_any(line: str, markers: dict[str, str]) -> bool:
    for marker in markers:  # noqa: SIM110 (a generator per line doubles the cost)
        if marker in line:
            return True
    return False


def _strip_line(
    line: str, markers: dict[str, str], closer: str, is_comment: bool, previous: str
) -> tuple[str, str, bool]:
    """The line's code, and the block that is still open after it."""
    code = ""
    while True:
        if closer:
            inside, closed, line = line.partition(closer)
            code += "" if is_comment else inside + closed
            if not closed:
                return code, closer, is_comment
        at, marker = _first_marker(line, markers)
        code += line[:at]
        closer = markers.get(marker, "")
        if not closer:
            return code, "", False
        is_docstring = code.strip() in ("", "r") and not previous.endswith(("(", "[", ",", "=", "\\", "+"))
        is_comment = marker not in _TRIPLE_QUOTES or is_docstring
        code += "" if is_comment else marker
        line = line[at + len(marker) :]


def _first_marker(line: str, markers: dict[str, str]) -> tuple[int, str]:
    starts = {marker[0] for marker in markers}
    at = 0
    while at < len(line):
        if line[at] in starts:
            for marker in markers:
                # In `src/*`, `http://host` and `$#` the marker is part of a word.
                stands_alone = marker in _TRIPLE_QUOTES or not at or line[at - 1] in " \t;,({)>"
                if stands_alone and line.startswith(marker, at):
                    return at, marker
        at = max(at + 1, string_end(line, at)) if line[at] in "\"'`" else at + 1
    return at, ""
