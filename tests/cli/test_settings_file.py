"""config.toml as people write it by hand."""

import pytest


@pytest.fixture
def config(sandbox):
    sandbox.state.mkdir(exist_ok=True)
    return sandbox.state / "config.toml"


@pytest.mark.parametrize(
    ("line", "hint"),
    [
        ("consent = True", "in lower case"),
        ("consent = yes", "true or false"),
        ("backend = claude", "in quotes"),
        ("budget.daily_tokens = 500,000", "like 500000"),
        (r'api_key_file = "C:\Users\zoe\key"', "single quotes"),
        ("model = “sonnet”", "curly quotes"),
        ("[projects.shop]\nconsent = false", "full path"),
    ],
)
def test_a_slip_is_named(dh, config, line, hint):
    config.write_text(line, encoding="utf-8")

    (problem,) = dh.json("config")["problems"]
    assert hint in problem


def test_a_choice_is_read_in_any_case(dh, config):
    config.write_text('[Search]\nSalience = "Dreamd"\n')

    assert dh("config", "get", "search.salience").out == "dreamd\n"


def test_a_projects_table_is_changed_however_it_is_spelled(dh, config, repo, monkeypatch):
    monkeypatch.setenv("HOME", str(repo.parent))
    config.write_text(f'[Projects."~/{repo.name}"]\nConsent = true\n')
    assert f"~/{repo.name}" in dh("config", "set", "consent", "false").err

    dh("config", "set", "dream.sessions", 3, "--project")
    dh("config", "unset", "consent", "--project")
    listed = dh.json("config")
    assert (listed["settings"]["consent"], listed["settings"]["dream.sessions"]) == (False, 3)
    assert listed["problems"] == []


def test_a_value_survives_a_file_whose_encoding_lacks_its_letters(dh, config):
    config.write_bytes("# Zoë's\n".encode("cp1252"))
    dh("config", "set", "consolidate.notes", "笔记.md")

    assert dh.json("config", "get", "consolidate.notes")["value"] == ["笔记.md"]
    assert "Zoë" in config.read_text(encoding="utf-8")
