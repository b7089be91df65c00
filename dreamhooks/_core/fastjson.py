"""JSON for the hooks. Importing `json` costs more than starting Python, and its C half is all they need."""

try:
    from _json import encode_basestring_ascii, make_scanner
except ImportError:  # not CPython
    from json import loads as _loads
    from json.encoder import encode_basestring_ascii
else:

    class _Options:
        strict = False
        object_hook = object_pairs_hook = array_hook = None
        parse_float = parse_constant = float
        parse_int = int

    def _loads(text: str) -> object:  # type: ignore[misc]
        return make_scanner(_Options)(text, 0)[0]  # type: ignore[arg-type]


def parse_object(data: bytes) -> dict[str, object]:
    """The object that the data holds, or an empty one."""
    try:
        value = _loads(data.decode("utf-8", "replace").lstrip("\ufeff \t\r\n"))
    except Exception:  # without `json` loaded, the scanner cannot even name its own error
        return {}
    return value if isinstance(value, dict) else {}


def dump_object(fields: dict[str, object]) -> str:
    """The JSON of an object that holds only text and other such objects."""
    pairs = (
        f"{encode_basestring_ascii(key)}:"
        + (dump_object(value) if isinstance(value, dict) else encode_basestring_ascii(str(value)))
        for key, value in fields.items()
    )
    return "{" + ",".join(pairs) + "}"
