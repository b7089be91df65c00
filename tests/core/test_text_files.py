import pytest

from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.text_files import decode


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("- 金额一律用分。", "gbk"),
        ("- 金額一律用分,不要用浮點數。", "big5"),
        ("- 금액은 센트로 저장", "euc_kr"),
        ("- Суммы хранятся в центах", "cp1251"),
    ],
)
def test_another_script_is_not_misread_as_windows_1252(text, encoding):
    with pytest.raises(DreamhooksError, match="Save it as UTF-8"):
        decode(text.encode(encoding))


def test_western_text_is_still_read():
    text = "Größe, ação, “déjà été…” ¿Qué? ————"
    assert decode(text.encode("cp1252")).text == text
