import shlex

import pytest


@pytest.mark.parametrize(
    ("typed", "key", "value"),
    [
        ("consent=true", "consent", True),
        ("consent = true", "consent", True),
        ("budget.daily_tokens 1.5M", "budget.daily_tokens", 1_500_000),
        ("budget.daily_tokens 200k", "budget.daily_tokens", 200_000),
        ("tasks.verify.schedule ''", "tasks.verify.schedule", ""),
        ("tasks.verify.schedule off", "tasks.verify.schedule", ""),
        ("tasks.verify.schedule @daily", "tasks.verify.schedule", "0 0 * * *"),
        ("tasks.verify.schedule “0 5 * * *”", "tasks.verify.schedule", "0 5 * * *"),
        ("model '\"sonnet\"'", "model", "sonnet"),
        ("local.url http://127.0.0.1:1/?a=b", "local.url", "http://127.0.0.1:1/?a=b"),
    ],
)
def test_a_setting_is_read_as_people_type_it(dh, typed, key, value):
    dh("config", "set", *shlex.split(typed))

    assert dh.json("config", "list")["settings"][key] == value


@pytest.mark.parametrize(
    "typed",
    ["budget.daily_dollars 0,500", "tasks.verify.schedule", "api_key_file sk-ant-api03-" + "aB3" * 20],
)
def test_a_doubtful_value_is_not_saved(dh, sandbox, typed):
    assert "aB3" not in dh("config", "set", *typed.split(), code=2).err
    assert not (sandbox.state / "config.toml").exists()


def test_withdrawing_consent_names_the_projects_that_keep_their_own(dh, repo):
    dh("config", "set", "consent", "true", "--project")

    assert repo.name in dh("config", "set", "consent", "false").err
    dh("config", "unset", "consent", "--project")
    assert not dh("config", "set", "consent", "false").err


@pytest.mark.parametrize(
    "typed",
    ["Ping Bob --when next week", "Ping Bob --when 'next week'", "--when 'next week' Ping Bob"],
)
def test_a_condition_needs_no_quotes_after_the_text(dh, typed):
    note = dh.json("note", *shlex.split(typed))

    assert (note["text"], note["condition"]) == ("Ping Bob", "next week")
