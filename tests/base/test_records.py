import os
import stat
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


@pytest.mark.parametrize("mode", [0o600, 0o755, 0o444])
def test_a_file_that_is_replaced_keeps_its_mode(tmp_path, mode):
    (tmp_path / "file").touch()
    (tmp_path / "file").chmod(mode)
    records.write(tmp_path / "file", 1)
    assert stat.S_IMODE((tmp_path / "file").stat().st_mode) == mode


def test_a_record_is_never_written_through_a_link(tmp_path):
    (tmp_path / "other").write_text("mine")
    (tmp_path / "record").symlink_to("other")
    records.write(tmp_path / "record", 1)
    assert (tmp_path / "other").read_text() == "mine"


def test_a_record_is_on_the_disk_before_its_name_and_then_its_name_is(tmp_path, monkeypatch):
    synced = []
    monkeypatch.setattr(os, "fsync", lambda file: synced.append((os.fstat(file).st_ino, record.exists())))
    record = tmp_path / "record"
    records.write(record, 1)
    assert synced == [(record.stat().st_ino, False), (tmp_path.stat().st_ino, True)]


@pytest.mark.parametrize("rest", [b"22", b"\0\0\0"])
def test_half_a_line_from_a_power_cut_does_not_damage_the_next(tmp_path, rest):
    (tmp_path / "log").write_bytes(b"1\n" + rest)
    records.append(tmp_path / "log", 3)
    assert records.read_lines(tmp_path / "log", int)[0] == [1, 3]
