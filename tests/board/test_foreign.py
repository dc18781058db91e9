"""Reading other tools' boards."""

import pytest

from copair.board.foreign import read_any
from tests.board.helpers import sql


@pytest.mark.parametrize(
    ("stored", "expected"),
    [
        ("1700000000", "2023-11-14T22:13:20.000Z"),
        ("'2026-09-11T08:00:00+02:00'", "2026-09-11T06:00:00.000Z"),
        ("1700000000000000000", "1700000000000000000"),
        ("'0001-01-01T00:00:00+01:00'", "0001-01-01T00:00:00+01:00"),
    ],
)
def test_a_time_becomes_utc_or_is_kept_as_text(tmp_path, stored, expected):
    file = tmp_path / "todo.db"
    sql(file, f"CREATE TABLE task (id, title, status, created); INSERT INTO task VALUES (1, 'a', 'done', {stored})")
    assert read_any(file).tasks[0].created == expected
