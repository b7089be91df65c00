import pytest
from hypothesis import given
from hypothesis import strategies as st

from dreamhooks._freshness.code import HOLDS, OTHER_VALUE, SYMBOL_GONE, Code


@pytest.mark.parametrize(
    ("path", "text", "symbol", "value"),
    [
        ("a.py", "import os\n\n\nLIMIT=30  # was 20", "LIMIT", "30"),
        ("a.py", "LIMIT: Final[int] = (\n    30\n)", "LIMIT", "30"),
        ("a.py", "LIMIT = 30_000.0", "LIMIT", "30000"),
        ("a.py", "BASE = 30\nLIMIT = BASE", "LIMIT", "30"),
        ("a.py", "MODE = 'fast lane'", "MODE", "fast lane"),
        ("a.py", "COLOUR = 'a #fff'", "COLOUR", "a #fff"),
        ("a.py", "PORT = int(os.getenv('PORT', '8080'))", "PORT", "8080"),
        ("a.py", "port = os.getenv('APP_PORT', 8080)", "APP_PORT", "8080"),
        ("a.py", "LANGS = [\n  'de',\n  'fr',\n]", "LANGS", "fr"),
        ("a.py", "def get(url, timeout: float = 30): ...", "timeout", "30"),
        ("a.py", 'SQL = (\n    """\n    select order_id\n    """\n)', "order_id", ""),
        ("a.py", "class Cart:\n    def total(self): ...", "Cart.total", ""),
        ("a.ts", "export const LIMIT: number =\n  30;", "LIMIT", "30"),
        ("a.ts", "const glob = 'src/*'\nconst LIMIT = 30\n/* end */", "LIMIT", "30"),
        ("a.ts", "const port = process.env.PORT ?? 3000", "port", "3000"),
        ("a.go", "const (\n\tWait time.Duration = 30*time.Second\n)", "Wait", "30 * time.Second"),
        ("a.go", "const Wait = time.Minute * 2", "Wait", "2 * time.Minute"),
        ("a.py", "TRACE = os.environ.get('TRACE', 'no') == 'yes'", "TRACE", "False"),
        ("a.ts", "const LIMIT = Number(process.env.LIMIT)", "LIMIT", "30"),
        ("requirements.txt", "Typing_Extensions==4.9.0", "typing-extensions", "4"),
        ("a.rs", "pub const LIMIT: u32 = 30;", "LIMIT", "30"),
        ("a.rs", "const LIMIT: u32 = 30_u32;", "LIMIT", "30"),
        ("A.java", "static final long LIMIT = 30L;", "LIMIT", "30"),
        ("a.py", "LIMIT = 5 * 60", "LIMIT", "300"),
        ("a.sh", "LIMIT=${LIMIT:-30}", "LIMIT", "30"),
        ("a.h", "#define LIMIT 0x1E /* bytes */", "LIMIT", "30"),
        ("a.json", '{"server":{"port":8080,"x":1}}', "server.port", "8080"),
        ("a.yaml", "db:\n  url: http://host/db # local", "db.url", "http://host/db"),
        ("a.yaml", "versions:\n  - '3.11'\n  - '3.12'\nother: 1", "versions", "3.12"),
        ("package.json", '{"react": "^18.3.1"}', "react", "18"),
        ("Dockerfile", "EXPOSE 8080", "EXPOSE", "8080"),
        ("pom.xml", "<release>21</release>", "release", "21"),
    ],
)
def test_a_claim_holds_however_it_is_formatted(path, text, symbol, value):
    assert Code(path, text).verdict(symbol, value) == HOLDS


@pytest.mark.parametrize(
    ("path", "text", "symbol", "value"),
    [
        ("a.py", "LIMIT = 300", "LIMIT", "30"),
        ("a.py", "LIMIT = int(os.getenv('LIMIT', '60'))", "LIMIT", "30"),
        ("a.ts", "const LIMIT = process.env.LIMIT ?? 60", "LIMIT", "30"),
        ("a.py", "LIMIT = 30.5", "LIMIT", "30"),
        ("a.py", "LIMIT = -30", "LIMIT", "30"),
        ("a.py", "LIMIT = 30 * 2", "LIMIT", "30"),
        ("a.py", "LIMIT = 60  # LIMIT = 30\nOTHER = 30\nassert LIMIT == 30", "LIMIT", "30"),
        ("a.py", "limit = 60\nfetch(limit=30)", "limit", "30"),
        ("a.py", "LIMIT = 60\ndef f():\n    LIMIT = 30", "LIMIT", "30"),
        ("a.py", "LIMIT = 60\nif n > LIMIT: wait = 30", "LIMIT", "30"),
        ("a.py", "LIMIT = 60\nprint('LIMIT = 30')", "LIMIT", "30"),
        ("a.py", "MODE = 'faster'", "MODE", "fast"),
        ("a.js", "const o = {limit: 60, other: 30}", "limit", "30"),
        ("a.go", "const Wait = 30 * time.Minute", "Wait", "30 * time.Second"),
        ("a.toml", "[server]\nport = 9090\n[admin]\nport = 8080", "server.port", "8080"),
        ("a.yaml", "server:\n  port: 9090\nadmin:\n  port: 8080", "server.port", "8080"),
        ("package.json", '{"react": "^19.18.0"}', "react", "18"),
    ],
)
def test_another_value_is_caught(path, text, symbol, value):
    assert Code(path, text).verdict(symbol, value) == OTHER_VALUE


@pytest.mark.parametrize(
    ("path", "text", "symbol"),
    [
        ("a.py", "def parse_order_v2(): ...\ndef _parse_order(): ...", "parse_order"),
        ("a.py", "def read(): ...  # was parse_order", "parse_order"),
        ("a.py", 'def read():\n    """Replaces\n    parse_order."""', "parse_order"),
        ("a.ts", "/**\n * Was parseOrder.\n */\nfunction read() {} // parseOrder", "parseOrder"),
        ("a.py", "from orders import (\n    parse_order,\n)\nparse_order()", "parse_order"),
        ("a.sql", "-- legacy_id\nselect 1", "legacy_id"),
        ("deploy", "#!/bin/sh\n# push_all", "push_all"),
        ("Makefile", ".PHONY: test\nunit-test:\n\tgo test", "test:"),
        ("package.json", '{\n "scripts": {\n  "verify:all": "verify"\n }\n}', "scripts.verify"),
    ],
)
def test_a_symbol_is_gone_despite_its_traces(path, text, symbol):
    assert Code(path, text).verdict(symbol) == SYMBOL_GONE


@given(
    st.sampled_from(["a.py", "a.go", "a.toml", "a.yaml", "a.vue"]),
    st.text("ab.=:\"'`\\/*#([{}]), \n1-"),
    st.text('ab.: "', max_size=5),
    st.text(max_size=4),
)
def test_any_text_gets_a_verdict(path, text, symbol, value):
    assert Code(path, text).verdict(symbol, value) in (HOLDS, OTHER_VALUE, SYMBOL_GONE)
