import pytest

from dreamhooks._core.secrets.redact import MARK, is_private, redact
from tests.support.secrets import planted_secrets

HARMLESS = [
    "the task-management-service-for-teams package",
    "commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
    "session_id: 123e4567-e89b-12d3-a456-426614174000",
    "max_tokens=4096",
    "token = get_token()",
    "export API_KEY=$API_KEY",
    "API_KEY=your-key-here",
    "password: str",
    "connect(password=password)",
    "the password is wrong",
    "**Password hashing** is slow",
    "git clone git@github.com:team/app.git",
    "uses: team/login@9fceb02d0ae598e95dc970b74767f19372d61af8 # fetches the token",
    'rev = "9fceb02d0ae598e95dc970b74767f19372d61af8"  # the auth fix',
    "git revert 9fceb02d0ae598e95dc970b74767f19372d61af8  # it broke the token refresh",
    "9fceb02d0ae598e95dc970b74767f19372d61af8 (fix the auth token)",
    'hasher = "argon2id"  # for the password',
]


@pytest.mark.parametrize(("kind", "line", "secret"), planted_secrets(), ids=[c[0] for c in planted_secrets()])
def test_a_planted_secret_is_taken_out_once(kind, line, secret):
    clean = redact(f"İ before\n{line}\n\nafter")
    assert secret not in clean
    assert MARK in clean
    assert clean.startswith("İ before\n")
    assert clean.endswith("after")
    assert redact(clean) == clean
    assert is_private(line)


@pytest.mark.parametrize("text", HARMLESS)
def test_harmless_text_is_left_alone(text):
    assert redact(text) == text
    assert not is_private(text)


@pytest.mark.parametrize("text", [MARK, "see /home/ada/notes", r"C:\Users\ada\app", "ask ada@corp.test"])
def test_personal_text_is_private(text):
    assert is_private(text)
