"""The mural tool. Drawing needs Pillow, so the command line does it in a process of its own."""

import json
import os

from dreamhooks._core.errors import DreamhooksError, spell
from dreamhooks._mcp.tool import Block, Memories, Tool, json_block

_PATIENCE_SECONDS = 120  # the first call may download Pillow


def _get_mural(memories: Memories) -> list[Block]:
    import base64
    import tempfile

    from dreamhooks._core.settings import load_settings

    if not load_settings(memories.project)["mural.enabled"]:
        message = "The mural is off. `dreamhooks config set mural.enabled true` turns it on."
        return [json_block({"message": spell(message), "as_text": []})]
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "mural.png")
        made = json.loads(_draw(memories.project.root, path))
        caption = json_block({"message": made["message"], "as_text": made["as_text"]})
        if not made["path"]:
            return [caption]
        with open(path, "rb") as file:
            return [
                caption,
                {"type": "image", "mimeType": "image/png", "data": base64.b64encode(file.read()).decode()},
            ]


def _draw(root: str, path: str) -> str:
    import subprocess

    from dreamhooks._core.detach import own_command

    try:
        done = subprocess.run(
            [*own_command(), "mural", "--output", path, "--json"],
            cwd=root,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_PATIENCE_SECONDS,
        )
    except subprocess.TimeoutExpired as error:
        raise DreamhooksError(
            "The mural took too long.", "The user can run `dreamhooks mural` once."
        ) from error
    if done.returncode:
        raise DreamhooksError("The mural could not be drawn.", done.stderr.strip()[-1_000:])
    return done.stdout


MURAL = Tool(
    "get_mural",
    "Get a picture of short captions for the memories that the brief had no room for.",
    {},
    {},
    _get_mural,
    effect="reads",
)
