"""Material is set apart from instructions, and can be read back for a step's inputs."""

import pytest

from copair.agents.prompt import Material, UserWords, compose, material_in


def test_blank_material_is_left_out_with_its_introduction():
    assert compose("Review.", " ", Material("diff", "\n", "The diff:")) == "Review.\n"


def test_the_users_words_are_not_marked_as_data():
    assert "<data-" not in compose("Answer.", UserWords("question", "Why?"))


@pytest.mark.parametrize("text", ["plain", "two\nlines", compose("Inner.", Material("diff", "x")).strip()])
def test_material_is_read_back_whole_even_if_it_holds_tags(text):
    assert material_in(compose("Review.", Material("diff", text), UserWords("focus", "Speed"))) == [text, "Speed"]
