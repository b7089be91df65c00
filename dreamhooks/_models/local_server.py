"""The address of the user's own model server, and JSON to and from it."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, build_opener
from urllib.request import Request as HttpRequest

from dreamhooks._models.failures import http_failure, quoted, retry_after, timed_out
from dreamhooks._models.protocol import Request, Unavailable, Unreachable

OLLAMA_URL = "http://127.0.0.1:11434"

_MAX_REPLY_BYTES = 8_000_000
_API_PATHS = ("/v1/chat/completions", "/chat/completions", "/v1", "/api/chat", "/api")
_URL_REMEDY = "Start the server, or correct its address with `dreamhooks config set local.url URL`."
_LOGIN_REMEDY = "dreamhooks sends no key to a local server. Let it answer without one."


class LocalServer:
    def __init__(self, url: str) -> None:
        self.root = _root(url)
        self._opener = build_opener(ProxyHandler({}))  # local material must not leave through a proxy

    def exchange(self, path: str, body: dict[str, Any] | None, timeout: float) -> Any:
        data = json.dumps(body).encode() if body else None
        sent = HttpRequest(self.root + path, data, {"content-type": "application/json"})
        with self._opener.open(sent, timeout=timeout) as response:
            return json.loads(response.read(_MAX_REPLY_BYTES))

    def is_ollama(self, timeout: float) -> bool:
        try:
            return set(self.exchange("/api/version", None, timeout)) == {"version"}
        except HTTPError as error:
            if error.code in (502, 503, 504):  # still starting, so there is no telling yet
                raise
            error.close()
        except (ValueError, TypeError):
            pass
        return False

    @contextmanager
    def explaining(self, request: Request) -> Iterator[None]:
        """Covers the reading of a reply too, since one of another shape means another kind of server."""
        try:
            yield
        except HTTPError as error:
            with error:
                said, wait = _complaint(error.read(2000)), retry_after(error.headers.get)
            raise http_failure(
                error.code, said, request, login_remedy=_LOGIN_REMEDY, retry_after=wait
            ) from None
        except TimeoutError:
            raise timed_out(request.timeout) from None
        except (OSError, HTTPException) as error:
            problem = f"{self.root} cannot be reached ({quoted(str(getattr(error, 'reason', error)))})."
            raise Unreachable(problem, _URL_REMEDY) from None
        except (ValueError, LookupError, TypeError, AttributeError):
            raise Unavailable(f"What answers at {self.root} is not a chat server.", _URL_REMEDY) from None


def _root(url: str) -> str:
    """The server's root address. People write the address with or without its scheme and the API's path."""
    root = (url if "://" in url else f"http://{url}").rstrip("/")
    try:
        parts = urlsplit(root)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid or "@" in root:
        raise Unavailable(f"local.url must look like {OLLAMA_URL}.", _URL_REMEDY)
    return root.removesuffix(next((path for path in _API_PATHS if parts.path.endswith(path)), ""))


def _complaint(body: bytes) -> str:
    with suppress(ValueError):
        match json.loads(body):
            case {"error": str(said) | {"message": str(said)}}:
                return said
    return body.decode(errors="replace")
