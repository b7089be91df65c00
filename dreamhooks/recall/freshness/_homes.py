"""The files to which a refactoring may move a symbol, as patterns for git."""

from dreamhooks.recall.freshness._syntax import BUILD, DATA, language_of, lists_python_packages

_PYTHON_MANIFESTS = ("*requirements*", "*pyproject.toml", "*Pipfile", "*setup.cfg", "*setup.py")
_SETTINGS = (
    "*config.*",
    "*settings.*",
    "*.toml",
    "*.yaml",
    "*.yml",
    "*.ini",
    "*.cfg",
    "*package.json",
    "*rc",
)


def possible_homes(path: str, symbol: str, value: str) -> tuple[str, ...]:
    """A package may change its manifest, and a setting or port its language. Code stays in its language."""
    language = language_of(path)
    if language in BUILD or (language in DATA and "." in symbol and not value):
        return ()  # a script or target is run where it stands
    homes = ("*" + (path.rpartition("/")[2] if language in DATA else language),)
    packages = _PYTHON_MANIFESTS if lists_python_packages(path) else ()
    return (*homes, *packages, *(_SETTINGS if value or symbol.isdigit() else ()))
