"""A stand-in model server on loopback: the Messages API, also as Vertex and Bedrock serve it, and chat completions.

Set `api.respond` to a function from a request's body to a step, a dict with any of:

    answer                      an object, served in the form that the request asks for
    text, thinking              plain content
    tool, input                 a tool call
    stop_reason                 in Anthropic's words, such as "max_tokens" or "refusal"
    status, message, headers    an API error
    usage                       token counts to report in place of the measured ones
    unfinished                  Ollama gives up on the answer
    delay                       seconds to wait first
    pace                        seconds to wait between the events of a stream
"""

import base64
import json
import re
import struct
import threading
import traceback
import uuid
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

from dreamhooks._core.clock import now, rfc3339

ANSWER_TOOL = "StructuredOutput"
BYTES_PER_TOKEN = 4
BATCHES_PER_PAGE = 2
CLOUD_PATH = re.compile(r".*/models?/(.+)[:/](streamRawPredict|invoke-with-response-stream)")
ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    429: "rate_limit_error",
    529: "overloaded_error",
}


class StandInApi:
    def __init__(self):
        self.respond = lambda body: {"text": "OK"}
        self.requests = []
        self.credentials = []  # the key or token that came with each request
        self.headers = []  # of every request, whatever its path
        self.tokens = 0
        self.is_ollama = False  # also serve Ollama's own endpoints
        self.shown = {}  # what Ollama says about any model
        self.is_starting = False
        self.batches = {}  # id to its requests
        self.batches_have_ended = False
        self.batches_are_archived = False
        self.on_batch = lambda: None  # runs once a batch is stored, and may return a status to fail with
        self._batch_times = {}
        self._lock = threading.Lock()
        self._closing = threading.Event()
        self._faults = []

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.api = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()
        assert not self._faults, f"respond() raised:\n{self._faults[0]}"

    def _step(self, body, credential):
        with self._lock:
            self.requests.append(body)
            self.credentials.append(credential)
        try:
            step = self.respond(body)
        except Exception:
            self._faults.append(traceback.format_exc())
            return {"status": 400, "message": "respond() raised"}
        self._closing.wait(step.get("delay", 0))
        return step

    def _charge(self, body, step, content):
        usage = step.get("usage") or {"input_tokens": _size(body), "output_tokens": _size(content)}
        with self._lock:
            self.tokens += sum(usage.values())
        return usage


def schema(body):
    """The answer schema of a request, or {} for an ordinary conversation turn."""
    if "format" in body:
        return body["format"]
    if "response_format" in body:
        return body["response_format"]["json_schema"]["schema"]
    return _answer_tool(body).get("input_schema") or (
        body.get("output_config", {}).get("format", {}).get("schema", {})
    )


def schema_title(body):
    return schema(body).get("title", "")


def material(body):
    """What the user's side of a request says, without the reminders that the client adds."""
    texts = [text for m in body["messages"] if m["role"] == "user" for text in _texts(m["content"])]
    return "\n".join(text for text in texts if not text.lstrip().startswith("<system-reminder>"))


def instructions(body):
    parts = [body.get("system", []), *(m["content"] for m in body["messages"] if m["role"] == "system")]
    return "\n".join(text for part in parts for text in _texts(part))


def _texts(content):
    return [content] if isinstance(content, str) else [b["text"] for b in content if b["type"] == "text"]


def _answer_tool(body):
    return next((tool for tool in body.get("tools", []) if tool.get("name") == ANSWER_TOOL), {})


def _size(value):
    return len(json.dumps(value, ensure_ascii=False).encode(errors="replace")) // BYTES_PER_TOKEN + 1


def _content(step, body):
    if "answer" in step and _answer_tool(body):
        step = {**step, "tool": ANSWER_TOOL, "input": step["answer"]}
    elif "answer" in step:
        step = {**step, "text": json.dumps(step["answer"], ensure_ascii=False)}
    blocks = []
    if "thinking" in step:
        blocks.append({"type": "thinking", "thinking": step["thinking"], "signature": "bW9jaw=="})
    if "text" in step:
        blocks.append({"type": "text", "text": step["text"]})
    if "tool" in step:
        call = {"id": _new_id("toolu"), "name": step["tool"], "input": step.get("input", {})}
        blocks.append({"type": "tool_use", **call})
    return blocks


def _new_id(prefix):
    return f"{prefix}_{uuid.uuid4().hex[:24]}"


def _message(step, model, content, usage):
    calls_tool = any(block["type"] == "tool_use" for block in content)
    return {
        "id": _new_id("msg"),
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": content,
        "stop_reason": step.get("stop_reason", "tool_use" if calls_tool else "end_turn"),
        "stop_sequence": None,
        "usage": usage,
    }


def _chat_completion(step, model, content, usage):
    reasons = {"max_tokens": "length", "refusal": "content_filter"}
    choice = {
        "index": 0,
        "message": {"role": "assistant", "content": "".join(_texts(content))},
        "finish_reason": reasons.get(step.get("stop_reason"), "stop"),
    }
    counts = {"prompt_tokens": usage["input_tokens"], "completion_tokens": usage["output_tokens"]}
    return {"id": _new_id("chat"), "model": model, "choices": [choice], "usage": counts}


def _ollama_chat(step, model, content, usage):
    (choice,) = _chat_completion(step, model, content, usage)["choices"]
    if step.get("unfinished"):
        return {"message": choice["message"], "done": False}
    counts = {"prompt_eval_count": usage["input_tokens"], "eval_count": usage["output_tokens"]}
    return {"message": choice["message"], "done": True, "done_reason": choice["finish_reason"], **counts}


def _stream(message):
    usage = message["usage"]
    start = {**message, "content": [], "stop_reason": None, "usage": {**usage, "output_tokens": 1}}
    yield {"type": "message_start", "message": start}
    for index, block in enumerate(message["content"]):
        if block["type"] == "tool_use":
            empty = {**block, "input": {}}
            deltas = [{"type": "input_json_delta", "partial_json": json.dumps(block["input"])}]
        elif block["type"] == "thinking":
            empty = {**block, "thinking": "", "signature": ""}
            deltas = [
                {"type": "thinking_delta", "thinking": block["thinking"]},
                {"type": "signature_delta", "signature": block["signature"]},
            ]
        else:
            empty = {**block, "text": ""}
            deltas = [{"type": "text_delta", "text": block["text"]}]
        yield {"type": "content_block_start", "index": index, "content_block": empty}
        for delta in deltas:
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    end = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    yield {"type": "message_delta", "delta": end, "usage": {"output_tokens": usage["output_tokens"]}}
    yield {"type": "message_stop"}


def _bedrock_frame(event):
    fields = {b":event-type": b"chunk", b":content-type": b"application/json", b":message-type": b"event"}
    head = b"".join(bytes([len(k)]) + k + struct.pack(">BH", 7, len(v)) + v for k, v in fields.items())
    payload = json.dumps({"bytes": base64.b64encode(json.dumps(event).encode()).decode()}).encode()
    sizes = struct.pack(">II", len(head) + len(payload) + 16, len(head))
    frame = sizes + struct.pack(">I", zlib.crc32(sizes)) + head + payload
    return frame + struct.pack(">I", zlib.crc32(frame))


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *args):
        pass

    def handle(self):
        try:
            super().handle()
        except ConnectionError:  # the caller was interrupted
            pass

    def parse_request(self):
        is_valid = super().parse_request()
        self.server.api.headers.append(str(self.headers))
        return is_valid

    def do_HEAD(self):
        self._send(200, "")

    def do_GET(self):
        if self.server.api.is_starting:
            return self._fail(503)
        if urlsplit(self.path).path == "/v1/messages/batches":
            return self._send(
                200, self._batch_page(dict(parse_qsl(urlsplit(self.path).query)).get("after_id"))
            )
        if self.path == "/api/version" and self.server.api.is_ollama:
            return self._send(200, json.dumps({"version": "0.24.0"}))
        batch, _, part = self.path.removeprefix("/v1/messages/batches/").partition("/")
        if batch not in self.server.api.batches:
            return self._fail(404)
        return self._send(200, self._batch_results(batch) if part else json.dumps(self._batch(batch)))

    def _batch(self, batch):
        api = self.server.api
        counts = dict.fromkeys(("processing", "succeeded", "errored", "canceled", "expired"), 0)
        counts["succeeded" if api.batches_have_ended else "processing"] = len(api.batches[batch])
        has_results = api.batches_have_ended and not api.batches_are_archived
        return {
            "id": batch,
            "created_at": api._batch_times[batch],
            "archived_at": rfc3339(now()) if api.batches_are_archived else None,
            "processing_status": "ended" if api.batches_have_ended else "in_progress",
            "request_counts": counts,
            "results_url": f"{api.url}/v1/messages/batches/{batch}/results" if has_results else None,
        }

    def _batch_page(self, after):
        ids = list(reversed(self.server.api.batches))
        rest = ids[ids.index(after) + 1 :] if after else ids
        page = rest[:BATCHES_PER_PAGE]
        paging = {"has_more": rest != page, "last_id": page[-1] if page else None}
        return json.dumps({"data": list(map(self._batch, page)), **paging})

    def _batch_results(self, batch):
        api, lines = self.server.api, []
        for entry in api.batches[batch]:
            body = entry["params"]
            step = api.respond(body)
            result = {"type": "expired"}
            if "status" not in step:
                content = _content(step, body)
                message = _message(step, body["model"], content, api._charge(body, step, content))
                result = {"type": "succeeded", "message": message}
            lines.append(json.dumps({"custom_id": entry["custom_id"], "result": result}) + "\n")
        return "".join(lines)

    def do_POST(self):
        api = self.server.api
        length = int(self.headers.get("content-length", 0))
        if len(data := self.rfile.read(length)) < length:
            raise ConnectionError("the caller was killed while it sent the request")
        body = json.loads(data or "{}")
        path = self.path.split("?")[0]
        if path == "/v1/messages/count_tokens":
            return self._send(200, json.dumps({"input_tokens": _size(body)}))
        if path == "/v1/messages/batches":
            batch = _new_id("msgbatch")
            api.batches[batch], api._batch_times[batch] = body["requests"], rfc3339(now())
            status = api.on_batch()
            return self._fail(status) if status else self._send(200, json.dumps(self._batch(batch)))
        if path == "/api/show":
            return self._send(200, json.dumps(api.shown))
        if cloud := CLOUD_PATH.fullmatch(path):
            body |= {"model": unquote(cloud[1]), "stream": True}
        elif path not in ("/v1/messages", "/v1/chat/completions", "/api/chat"):
            return self._fail(404)
        bearer = self.headers.get("authorization", "").removeprefix("Bearer ")
        step = api._step(body, " ".join(filter(None, [self.headers.get("x-api-key"), bearer])))
        if "status" in step:
            return self._fail(step["status"], step.get("message", "stand-in error"), step.get("headers"))
        content = _content(step, body)
        parts = (step, body["model"], content, api._charge(body, step, content))
        if path == "/v1/chat/completions":
            return self._send(200, json.dumps(_chat_completion(*parts)))
        if path == "/api/chat":
            return self._send(200, json.dumps(_ollama_chat(*parts)))
        if not body.get("stream"):
            return self._send(200, json.dumps(_message(*parts)))
        if path.endswith("response-stream"):
            frames = b"".join(map(_bedrock_frame, _stream(_message(*parts))))
            return self._send(200, frames, "application/vnd.amazon.eventstream")
        events = (f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in _stream(_message(*parts)))
        return self._send(200, "".join(events), "text/event-stream", pace=step.get("pace", 0))

    def _fail(self, status, message="no such path", headers=None):
        error = {"type": ERROR_TYPES.get(status, "api_error"), "message": message}
        body = {"error": message} if self.server.api.is_ollama else {"type": "error", "error": error}
        self._send(status, json.dumps(body), headers=headers)

    def _send(self, status, text, content_type="application/json", headers=None, pace=0):
        data = text if isinstance(text, bytes) else text.encode()
        self.send_response(status)
        self.send_header("content-type", content_type)
        self.send_header("content-length", str(len(data)))
        self.send_header("request-id", _new_id("req"))
        for name, value in (headers or {}).items():
            self.send_header(name, value)
        self.end_headers()
        for piece in re.split(rb"(?<=\n\n)", data) if pace else [data]:
            self.wfile.write(piece)
            self.server.api._closing.wait(pace)
