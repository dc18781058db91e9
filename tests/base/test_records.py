from pathlib import Path

import pytest
from msgspec import Struct

from copair.base import records
from copair.base.errors import Failure, NewerFormat


class Record(Struct):
    path: Path
    format: int = 2


def test_a_record_reads_back_as_it_was_written(tmp_path):
    records.write(tmp_path / "record", Record(tmp_path))
    assert records.read(tmp_path / "record", Record) == Record(tmp_path)


def test_a_record_of_a_newer_format_is_not_read(tmp_path):
    records.write(tmp_path / "record", Record(tmp_path, format=3))
    with pytest.raises(NewerFormat):
        records.read(tmp_path / "record", Record)


def test_a_damaged_record_is_a_failure(tmp_path):
    (tmp_path / "record").write_text('{"path": ')
    with pytest.raises(Failure, match="is damaged"):
        records.read(tmp_path / "record", Record)


@pytest.mark.parametrize(("start", "values", "next_start"), [(0, [1, 22], 5), (2, [22], 5), (5, [], 5)])
def test_a_line_that_is_still_being_written_is_left_for_the_next_read(tmp_path, start, values, next_start):
    (tmp_path / "log").write_text("1\n22\n33")
    assert records.read_lines(tmp_path / "log", int, start) == (values, next_start)
