import pytest
from hypothesis import given
from hypothesis import strategies as st

from copair.base.text import count, decode, decode_with_encoding, duration, is_binary, listed, one_line, split_lines


@pytest.mark.slow
@given(st.text().filter(lambda text: not text.startswith("\ufeff") and not is_binary(text)))
def test_utf_8_is_never_mistaken_for_something_else(text):
    assert decode(text.encode()) == text


CODE = "".join(f"def step_{number}(value):\n    return value + {number}\n" for number in range(200))
WORDS = {
    "shift_jis": "請求書を表示します。金額を確認してください",
    "euc_jp": "請求書を表示します。金額を確認してください",
    "gbk": "显示发票并确认金额是否正确",
    "euc_kr": "청구서를 표시합니다 금액을 확인하세요",
    "cp1251": "Счёт оплачен полностью, спасибо за покупку",
    "cp1250": "Příliš žluťoučký kůň",
    "cp1252": "Größe, déjà vu",
    "utf-16": "請求書 déjà",
    "utf-16-le": "plain",
    "utf-16-be": "請求書 déjà",
    "utf-32": "請求書 déjà",
}


@pytest.mark.parametrize("encoding", WORDS)
@pytest.mark.parametrize("around", ["", CODE], ids=["alone", "among code"])
def test_source_in_another_encoding_is_legible(encoding, around):
    text = f'{around}label = "{WORDS[encoding]}"\r\n{around}'
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize("stray", [b"# caf\xe9\n", b"\x81", b"\xff\n", b"\xe8\xab"])
def test_a_stray_byte_leaves_the_other_lines_as_they_are(stray):
    assert decode("label = '請求書'\n".encode() + stray).startswith("label = '請求書'\n")


def test_one_stray_byte_leaves_its_own_line_legible():
    assert decode("請求書 caf".encode() + b"\xe9") == "請求書 café"


@pytest.mark.parametrize(("encoding", "is_guess"), [("utf-8", False), ("utf-16", False), ("cp1252", True)])
def test_only_a_legacy_encoding_is_a_guess(encoding, is_guess):
    assert decode_with_encoding("déjà vu\n".encode(encoding)).is_guess == is_guess


@pytest.mark.parametrize(("text", "lines"), [("", []), ("\n", [""]), ("a\r\nb", ["a", "b"]), ("a\fb\n", ["a\fb"])])
def test_lines_are_split_as_git_counts_them(text, lines):
    assert split_lines(text) == lines


@pytest.mark.parametrize(("width", "line"), [(None, "one two"), (7, "one two"), (6, "one t…")])
def test_a_line_is_cut_only_if_it_is_too_wide(width, line):
    assert one_line(" one\n two ", width) == line


@pytest.mark.parametrize(("number", "words"), [(0, "0 files"), (1, "1 file"), (1200, "1,200 files")])
def test_a_noun_agrees_with_its_number(number, words):
    assert count(number, "file") == words


@pytest.mark.parametrize(("most", "words"), [(3, "a, b, c"), (2, "a, b and 1 more")])
def test_a_long_list_says_how_many_are_not_shown(most, words):
    assert listed(["a", "b", "c"], most) == words


@pytest.mark.parametrize(("seconds", "words"), [(59, "59 s"), (59.6, "1 min 0 s"), (3720, "1 h 2 min")])
def test_a_duration_has_at_most_two_units(seconds, words):
    assert duration(seconds) == words
