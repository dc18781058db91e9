import pytest

from copair.base.colour import without_colour


@pytest.mark.parametrize(
    "text",
    [
        "\x1b[1;31mFAIL\x1b[0m a[0]",
        "\x1b[38:5:9mFAIL\x1b(B\x1b[m\x1b[K a[0]",
        "\x1b[?25lFAIL \x1b]8;;file:///a\x1b\\a[0]\x1b]8;;\x07",
    ],
)
def test_only_the_text_is_left(text):
    assert without_colour(text) == "FAIL a[0]"
