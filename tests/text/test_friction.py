import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dreamhooks._text.friction import english, european
from dreamhooks._text.friction.friction import is_friction

COMPLAINT = "That's not what I asked for, you forgot the migration."
REQUEST = "Add a CSV export to the invoices page."

FRICTION = [
    "No, the invoices are stored in cents.",
    "I told you to leave the lock file alone",
    "the dropdown still doesn’t close",
    "the dropdown dosent close",
    "nooo use the staging bucket",
    "why did u rename the handler",
    "Are you sure that index gets used?",
    "the type check fails",
    "if I press the button twice it still doesn't save",
    "same error: connection refused on port 5432",
    "at the top of the page the logo is still cut off",
    "From now on, run the formatter before every commit.",
    "ＮＯ，ｔｈａｔ＇ｓ ｗｒｏｎｇ",
    "不对，金额的单位是分",
    "我說過不要動鎖定檔",
    "下拉選單還是關不掉",
    "你把函式名稱寫錯了",
    "为什么把我的注释删掉了？",
    "違います。金額は円単位です",
    "メニューがまだ閉じません",
    "ロックファイルは触らないでと言いましたよね",
    "保存ボタンが表示されていないようです",
    "No, los importes van en céntimos",
    "el menú sigue sin cerrarse",
    "¿Por qué has borrado mis comentarios?",
    "te dije que usaras la otra tabla",
    "Não, os valores ficam em centavos",
    "o menu ainda nao fecha",
    "você esqueceu a migração",
    "na\u0303o funcionou",
    "Non, les montants sont en centimes",
    "le menu ne se ferme toujours pas",
    "Ce n’est pas ce que j’ai demandé",
    "t'as oublie la migration",
    "Nein, die Beträge sind in Cent",
    "Das Menü schließt sich immer noch nicht",
    "Warum hast du meine Kommentare gelöscht?",
    "mach das bitte rueckgaengig",
]
CALM = [
    "",
    "yes",
    REQUEST,
    "No worries, commit it.",
    "You're right, go ahead.",
    "Make sure the old links still work.",
    "Retry the upload if it doesn't succeed.",
    "Rename `wrong` in src/broken/undo.py",
    "now it works",
    "帮发票页面加一个导出按钮",
    "沒問題，請提交",
    "能不能加上錯誤處理？",
    "如果上传失败就重试三次",
    "請求書のページにエクスポートを追加してください",
    "問題ないです。コミットしてください",
    "テストを書いてもらえませんか？",
    "Añade una exportación a la página de facturas",
    "No hay problema, súbelo",
    "Asegúrate de que los enlaces siguen funcionando",
    "Adicione uma exportação na página de faturas",
    "um teste para o módulo de faturas, por favor",
    "Ajoute un export à la page des factures",
    "Pas de souci, tu peux pousser",
    "Füge der Rechnungsseite einen Export hinzu",
    "Kein Problem, bitte committen",
]
WRAPPERS = [
    '<pasted_content id="3">{}</pasted_content id="3">',
    "<system-reminder>{}</system-reminder>",
    "<system_instruction>{}</system_instruction>",
    "<ide_selection>{}</ide_selection>",
    "```text\n{}\n```",
]


@pytest.mark.parametrize("text", FRICTION)
def test_flags_friction(text):
    assert is_friction(text)


@pytest.mark.parametrize("text", CALM)
def test_passes_ordinary_prompts(text):
    assert not is_friction(text)


@pytest.mark.parametrize("wrapper", WRAPPERS)
@pytest.mark.parametrize("copies", [1, 100, 100_000])
def test_reads_only_the_words_around_a_block(wrapper, copies):
    angry, calm = wrapper.format(COMPLAINT * copies), wrapper.format(REQUEST * copies)
    assert not is_friction(angry)
    assert not is_friction(f"{angry}\n{REQUEST}")
    assert not is_friction(f"{REQUEST}\n{angry}")
    assert is_friction(f"{calm}\nNo, use the other table.")
    assert is_friction(f"{COMPLAINT}\n{calm}")


def test_reads_between_blocks():
    block = WRAPPERS[1].format(REQUEST * 200)
    assert is_friction(f"{block}{block}{COMPLAINT}{block}")


def test_ignores_a_block_that_follows_long_prose():
    assert not is_friction(f"{REQUEST} " * 200 + WRAPPERS[0].format(f"\n{COMPLAINT}\n"))


def test_reads_a_complaint_under_an_unmarked_paste():
    assert is_friction("compiling module invoices\n" * 5000 + COMPLAINT)


@pytest.mark.parametrize(
    "line",
    [
        "2026-03-01 10:00:00 job is still not done",
        "ValueError: wrong shape, did not match",
        "npm ERR! the build is broken",
        "    at undo (history.js:10:4)",
        "> you forgot the migration",
    ],
)
def test_ignores_logs_and_quotes(line):
    assert not is_friction(f"Have a look:\n{line}")


@pytest.mark.parametrize(
    "text",
    [
        f"<task-notification>{COMPLAINT}</task-notification>",
        f"<local-command-stdout>{COMPLAINT}</local-command-stdout>",
        f"This session is being continued from a previous conversation. {COMPLAINT}",
        "/undo",
    ],
)
def test_ignores_the_clients_messages(text):
    assert not is_friction(text, after_interrupt=True)


def test_reads_a_commands_arguments():
    assert is_friction(f"/fix {COMPLAINT}")


def test_an_interrupt_tips_a_weak_cue_but_proves_nothing_alone():
    assert not is_friction("just the header")
    assert is_friction("just the header", after_interrupt=True)
    assert not is_friction("continue", after_interrupt=True)


@pytest.mark.parametrize("language", [english, european])
def test_every_decisive_cue_can_match(language):
    decisive = [cue for cue, weight in language.WEIGHTS.items() if weight >= 3]
    assert [cue for cue in decisive if not is_friction(cue.removeprefix("^ |").replace("|", ","))] == []


PIECES = ["```", "`", "<ide_", "</ide_", ">", "at ", ")", "\n", "/", "|", "if ", "如果", "\ud800", "um "]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=5)).map("".join))
def test_any_text_gets_an_answer(text):
    assert isinstance(is_friction(text), bool)


def test_imports_nothing_outside_the_package():
    script = (
        "import sys; sys.path.insert(0, sys.argv[1]); before = set(sys.modules)\n"
        "from dreamhooks._text.friction.friction import is_friction\n"
        "is_friction('hola'); is_friction('\\u4e0d')\n"
        "print(*{name.partition('.')[0] for name in set(sys.modules) - before})"
    )
    root = Path(__file__).parents[2]
    output = subprocess.check_output([sys.executable, "-I", "-S", "-c", script, root], text=True)
    assert output.split() == ["dreamhooks"]
