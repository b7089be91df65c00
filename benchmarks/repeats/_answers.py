"""Answers kept as files, and a stand-in API that serves them. A request without one waits for it."""

import hashlib
import json
import shutil
import threading
import time
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from benchmarks.repeats._history import Json

BYTES_PER_TOKEN = 4
WORK_FOLDER = "/home/dev/work"  # stands for the work folder, which differs from run to run


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def save(path: Path, value: Any) -> None:
    """Whole or not at all, since another process is watching for the file."""
    aside = path.with_suffix(f".{threading.get_ident()}.tmp")
    aside.write_text(json.dumps(value, indent=1), encoding="utf-8")
    aside.replace(path)


def record_of(**properties: Json) -> Json:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


class Queue:
    """WORK/queue/NAME holds the open requests, and a file `closed` once no more will come."""

    def __init__(self, name: str, work: Path, answers: Path) -> None:
        self.answers = answers / name
        self._open = work / "queue" / name
        self._work = str(work)
        shutil.rmtree(self._open, ignore_errors=True)
        for folder in (self.answers, self._open):
            folder.mkdir(parents=True, exist_ok=True)

    def portable(self, text: str) -> str:
        return text.replace(self._work, WORK_FOLDER)

    def post(self, system: str, material: str, schema: Json) -> str:
        """The request's key."""
        request = {"system": self.portable(system), "material": self.portable(material), "schema": schema}
        key = digest(request)
        if not self._answer(key).exists():
            save(self.answers / f"{key}.request.json", request)
            save(self._open / f"{key}.json", request | {"answer_file": str(self._answer(key))})
        return key

    def wait(self, key: str) -> Json:
        while not self._answer(key).exists():
            time.sleep(0.1)
        (self._open / f"{key}.json").unlink(missing_ok=True)
        return json.loads(self._answer(key).read_text(encoding="utf-8").replace(WORK_FOLDER, self._work))

    def close(self) -> None:
        (self._open / "closed").touch()

    def _answer(self, key: str) -> Path:
        return self.answers / f"{key}.answer.json"


class StandIn(ThreadingHTTPServer):
    """The Messages API on loopback. It counts calls and tokens by the title of the answer's schema."""

    def __init__(self, queue: Queue) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.queue = queue
        self.waiting: dict[int, float] = {}  # since when, by thread
        self.spent: list[tuple[str, int]] = []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def longest_wait(self) -> float:
        return time.monotonic() - min(self.waiting.copy().values(), default=time.monotonic())

    def take_spending(self) -> tuple[Counter[str], Counter[str]]:
        """Calls and tokens since the last time, once nothing waits any more."""
        while self.waiting:
            time.sleep(0.1)
        spent, self.spent = self.spent, []
        tokens: Counter[str] = Counter()
        for title, count in spent:
            tokens[title] += count
        return Counter(title for title, _ in spent), tokens

    def reply(self, body: Json) -> Json:
        schema = body["output_config"]["format"]["schema"]
        system = _joined(body["system"])
        material = "\n".join(_joined(message["content"]) for message in body["messages"])
        self.waiting[threading.get_ident()] = time.monotonic()
        try:
            answer = json.dumps(
                self.queue.wait(self.queue.post(system, material, schema)), ensure_ascii=False
            )
            sent, received = (
                len(self.queue.portable(text).encode()) // BYTES_PER_TOKEN
                for text in (system + material + json.dumps(schema), answer)
            )
            self.spent.append((schema.get("title", "untitled"), sent + received))
        finally:
            del self.waiting[threading.get_ident()]
        return {
            "id": "msg_replayed",
            "type": "message",
            "role": "assistant",
            "model": body["model"],
            "content": [{"type": "text", "text": answer}],
            "stop_reason": "end_turn",
            "usage": {"input_tokens": sent, "output_tokens": received},
        }


def _joined(content: str | list[Json]) -> str:
    return content if isinstance(content, str) else "\n".join(block["text"] for block in content)


class _Handler(BaseHTTPRequestHandler):
    server: StandIn

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        reply = json.dumps(self.server.reply(body)).encode()
        try:
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(reply)))
            self.end_headers()
            self.wfile.write(reply)
        except ConnectionError:
            pass  # the dream was stopped, and will find the answer when it starts again

    def log_message(self, format: str, *args: Any) -> None:
        pass
