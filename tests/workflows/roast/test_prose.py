"""Code is kept from jev, which reads only prose."""

import pytest

from copair.workflows.roast.prose import holds_code


@pytest.mark.parametrize(
    "code",
    [
        "It calls db.query(sql, id) first.",
        "for row in rows: print(row)",
        "const limit = 5;",
        "total = price + tax",
        "if user is None:\n    return 0",
        "It runs curl -X POST there.",
        "It has raise Missing from None in it.",
    ],
)
def test_code_is_told_from_prose(code):
    quotes = [("app.py", "except KeyError:\n    raise Missing from None")]
    assert holds_code(code, quotes)
    assert not holds_code("Add the new file(s);\nthen call save(), as for item 2 (see a, b). It costs $5.", quotes)
