"""For "we validate with zod": the manifest that declares the package."""

import re
from collections.abc import Iterator

from dreamhooks._core.memory import Anchor
from dreamhooks._freshness.anchors.mentions import Mentions
from dreamhooks._freshness.anchors.tree import Tree
from dreamhooks._freshness.anchors.values_in_code import pin
from dreamhooks._freshness.code import Code

_MANIFESTS = ("package.json", "pyproject.toml", "requirements.txt", "requirements-dev.txt", "Cargo.toml")
_MAX_MANIFESTS = 10  # of one kind
_MAX_PACKAGES = 24
_LISTS_PACKAGES = re.compile(r"dependenc|packageManager", re.IGNORECASE)
# A direct requirement, without its major version. Those of golang.org/x have names like "text" and "time".
_GO_MODULE = re.compile(
    r"^(?:require)?[ \t]+(?!golang\.org/x/)(\S+?)(?:[/.]v\d+)? v\d(?!.*// indirect)", re.MULTILINE
)


def dependency_anchors(tree: Tree, mentions: Mentions) -> Iterator[Anchor]:
    manifests = [
        (path, code)
        for name in _MANIFESTS
        for path in tree.named(name)[:_MAX_MANIFESTS]
        if mentions.packages and (code := tree.code(path))
    ]
    modules = _go_modules(tree) if mentions.packages else {}
    for written in mentions.packages[:_MAX_PACKAGES]:
        name = written.lower().removesuffix(".js")
        versions = [value for value in mentions.values if value.label == written.lower()]
        for path, code in manifests:
            if _declares(code, name):
                yield from pin(path, code, name, versions) or [Anchor(path, name)]
                break
        else:
            yield from [modules[name]] if name in modules else []


def _go_modules(tree: Tree) -> dict[str, Anchor]:
    """By what people call them: github.com/redis/go-redis/v9 is go-redis."""
    return {
        module.rpartition("/")[2].lower(): Anchor(path, module)
        for path in reversed(tree.named("go.mod")[:_MAX_MANIFESTS])
        for module in _GO_MODULE.findall(tree.source(path) or "")
    }


def _declares(code: Code, name: str) -> bool:
    for start in code.places(name, limit=20):
        line = code.line_before(start)
        is_whole = not code.text.startswith(("/", "."), start + len(name))
        if is_whole and (not line.strip() or line.endswith(('"', "'"))):
            around = [line, *code.enclosing_lines(start)]
            if code.language == "requirements" or _LISTS_PACKAGES.search(" ".join(around)):
                return True
    return False
