import pytest

from dreamhooks._text.instructions import is_instruction

RULES = [
    "Always run the linter first",
    "Use pnpm, not npm",
    "Don’t edit generated/",
    "Run make check before a commit",
    "Before a release, bump the version",
    "Migrations must be reversible",
    "提交前必须运行测试",
    "必ずテストを実行してください",
    "Nunca edites generated/",
    "Sempre rode os testes",
    "Utilise pnpm",
    "Verwende pnpm",
]
FACTS = [
    "The API listens on port 8080",
    "Tests live in tests/",
    "GET /orders returns ten rows",
    "Test data lives in fixtures/",
    "The timeout in config.py is 30",
    "Use of the cache is logged",
    "用户表在主库里",
    "Die API läuft auf Port 8080",
    "",
]


@pytest.mark.parametrize("text", RULES + FACTS)
def test_instructions_are_told_from_facts(text):
    assert is_instruction(text) == (text in RULES)
