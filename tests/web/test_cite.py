"""The input of the citation check."""

import pytest


@pytest.mark.parametrize(
    "text", ["", "{}", '[{"claim": "c", "url": "u"}]', pytest.param('[{"x":' + "[" * 99_000, id="deep")]
)
def test_a_bad_list_is_refused(world, text):
    assert "JSON array" in world.copair("cite", "-", stdin=text).err
