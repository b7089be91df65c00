"""An answer type's JSON schema, cut down to what every back end accepts."""

from typing import Any

from pydantic import BaseModel

# The Anthropic API rejects most other keywords, and local servers compile them into huge grammars.
_KEPT = ("type", "$ref", "enum", "const", "required", "description")
_IGNORED = ("title", "default", "discriminator", "additionalProperties")
_LONGEST_SCALE = 11


def wire_schema(answer_type: type[BaseModel]) -> dict[str, Any]:
    """Bounds move into descriptions: the model reads them there, and pydantic enforces them."""
    schema = _portable(answer_type.model_json_schema())
    required = {*schema.get("required", ()), *list_fields(answer_type)}
    schema["required"] = [name for name in schema["properties"] if name in required]
    return {"title": answer_type.__name__, **schema}


def list_fields(answer_type: type[BaseModel]) -> list[str]:
    properties = answer_type.model_json_schema()["properties"]
    return [name for name, schema in properties.items() if schema.get("type") == "array"]


def _portable(schema: dict[str, Any]) -> dict[str, Any]:
    result: dict[str, Any] = {}
    bounds = []
    for key, value in _scale_as_enum(schema).items():
        if key in ("properties", "$defs"):
            result[key] = {name: _portable(inner) for name, inner in value.items()}
        elif key in ("anyOf", "oneOf"):
            result["anyOf"] = [_portable(inner) for inner in value]
        elif key == "items":
            result[key] = _portable(value)
        elif key in _KEPT:
            result[key] = value
        elif key not in _IGNORED:
            bounds.append(f"{key}: {value}")
    if bounds:
        result["description"] = f"{result.get('description', '')} ({', '.join(bounds)})".lstrip()
    if result.get("type") == "object":
        if "properties" not in result:
            raise TypeError("An answer type cannot hold a dict; use a list of models.")
        result["additionalProperties"] = False
    return result


def _scale_as_enum(schema: dict[str, Any]) -> dict[str, Any]:
    """The schema with a short scale spelled out, since servers enforce a list of values but not a range."""
    match schema:
        case {"type": "integer", "minimum": int(low), "maximum": int(high), **rest}:
            if high - low < _LONGEST_SCALE:
                return {"type": "integer", "enum": list(range(low, high + 1)), **rest}
    return schema
