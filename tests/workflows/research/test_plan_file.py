"""The plan that the user edits."""

import pytest

from copair.base.errors import Failure
from copair.workflows.research import plan_file


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("- Où?\r- Why not?\r", "utf-8-sig"),
        ("•\tOù?\r\n•\tWhy\r\n\tnot?", "cp1252"),
        ("# Plan\n\n1) Où?\n-\n\t2.\u00a0Why not?\n\nA note.", "utf-16"),
    ],
)
def test_a_plan_is_read_with_any_bullets_and_encoding_up_to_its_size_limit(tmp_path, text, encoding):
    (file := tmp_path / "mon plan.md").write_bytes(text.encode(encoding))
    assert plan_file.read(file, "JOB") == ["Où?", "Why not?"]
    file.write_bytes(text.encode(encoding) * 10_000)
    with pytest.raises(Failure, match="jobs resume JOB"):
        plan_file.read(file, "JOB")
