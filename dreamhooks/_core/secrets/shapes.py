"""Secrets that are known by their own shape: a vendor's prefix, a PEM block."""

import re
from collections.abc import Iterator

from dreamhooks._core.secrets.values import Span, compiled

# prefix -> what follows it
_TOKENS = {
    "sk-": r"[\w-]{20,}",  # Anthropic, OpenAI, OpenRouter, DeepSeek
    "sk_": r"(?:live_|test_)?[A-Za-z0-9]{16,}",  # Stripe, Clerk, ElevenLabs
    "rk_": r"(?:live|test)_\w{16,}",
    "whsec_": r"[\w+/=]{20,}",
    "gh": r"[pousr]_[A-Za-z0-9]{20,}",
    "github_pat_": r"\w{22,}",
    "gl": r"(?:(?:pat|ptt|rt|dt|cbt|oas)-[\w-]{18,}(?:\.\w{2}\.\w{9})?|(?:sa|c)_[\w+/=]{30,})",
    "AKIA": r"[A-Z0-9]{16}\b",
    "ASIA": r"[A-Z2-7]{16}\b",
    "AIza": r"[\w-]{30,}",
    "ya29.": r"[\w.-]{20,}",
    "GOCSPX-": r"[\w-]{20,}",
    "xox": r"[a-z]-[\w-]{10,}",
    "xapp-": r"\d-[\w-]{10,}",
    "npm_": r"[A-Za-z0-9]{30,}",
    "pypi-": r"Ag[\w-]{30,}",
    "rubygems_": r"[a-f0-9]{40,}",
    "hf_": r"[A-Za-z0-9]{30,}",
    "gsk_": r"[A-Za-z0-9]{30,}",
    "xai-": r"[A-Za-z0-9]{30,}",
    "pplx-": r"[A-Za-z0-9]{30,}",
    "r8_": r"[A-Za-z0-9]{30,}",
    "SG.": r"[\w-]{16,32}\.[\w-]{16,}",
    "SK": r"[a-f0-9]{32}\b",  # Twilio
    "key-": r"[a-f0-9]{32}\b",  # Mailgun
    "shp": r"(?:at|ca|pa|ss)_[a-fA-F0-9]{32,}",
    "sq0": r"(?:atp|csp)-[\w-]{20,}",
    "_v1_": r"[a-f0-9]{64}",  # DigitalOcean
    "dckr_pat_": r"[\w-]{20,}",
    "dapi": r"[a-f0-9]{32,}",
    "lin_api_": r"\w{30,}",
    "ntn_": r"[A-Za-z0-9]{30,}",
    "secret_": r"[A-Za-z0-9]{43}\b",
    "sbp_": r"[a-f0-9]{40,}",
    "sb_secret_": r"[\w-]{20,}",
    "sntry": r"[su]_[\w+/=]{30,}",
    "hvs.": r"[\w-]{24,}",
    "dp.": r"(?:pt|st|sa)\.[\w.-]{30,}",
    "tskey-": r"[\w-]{20,}",
    "figd_": r"[\w-]{30,}",
    "PMAK-": r"[\w-]{30,}",
    "ATATT": r"[\w=-]{30,}",
    "AGE-SECRET-KEY-": r"[A-Z0-9]{40,}",
    "eyJ": r"[\w-]{8,}+\.[\w-]{8,}+(?:\.[\w-]*){1,3}",  # JWT
    "LS0tLS1CRUdJTi": r"[\w+/=]{60,}",  # a PEM block in base64, as in a kubeconfig
}

_BREAK = r"(?:\s|\\{1,4}[nr])"
_PEM = (
    r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?:(?!-----)[\s\S]){40,13000}+-----END [A-Z0-9 ]{0,45}-----"
    rf"|(?:{_BREAK}++(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{{0,100}})*+"
    rf"(?:(?:{_BREAK}|[>#\"',]|\d{{1,6}}[→\t])*+[A-Za-z0-9+/=]{{16,}}+)++)"
)
_PEM_TAIL = r"(?<![A-Za-z0-9+/=])(?:[A-Za-z0-9+/=]{40,}+" + _BREAK + r"*+)++[A-Za-z0-9+/=]*+" + _BREAK + "*+"


def token_spans(text: str) -> Iterator[Span]:
    for prefix, rest in _TOKENS.items():
        if prefix not in text:
            continue
        # The prefix comes before the look-behind because `re` scans fastest for a literal.
        literal = re.escape(prefix)
        inside = r"[\w-]" if prefix == "eyJ" else "[A-Za-z0-9]"
        edge = (
            rf"(?:(?<!{inside}{literal})|(?<=\\[nrt]{literal})|"
            rf"(?<=%[23][0-9A-D]{literal})|(?<=do[opr]{literal}))"
        )
        for match in compiled(literal + edge + rest).finditer(text):
            body = match[0][len(prefix) :]
            is_words = compiled(r"(?:[a-z]{1,15}\d{0,4}[-_]|\d{1,4}[-_])*+[a-z]{0,15}\d{0,4}").fullmatch(body)
            if not is_words and len(set(body[-16:].lower())) > 1 and not body.endswith("EXAMPLE"):
                yield match.span()


def private_key_spans(text: str) -> Iterator[Span]:
    for match in compiled(_PEM).finditer(text):
        yield match.span()
    # A block whose first line was cut off.
    position = 0
    for footer in compiled(r"-----END [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----").finditer(text):
        for body in compiled(_PEM_TAIL).finditer(text, position, footer.start()):
            if body.end() == footer.start():
                yield body.start(), footer.end()
        position = footer.end()
