"""Each kind of job can be started. mypy cannot tell, since commands are imported by name."""

import click
import pytest

from copair.cli.main import copair
from copair.workflows.registry import KINDS


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_job_has_a_command_of_its_name(kind):
    assert copair.get_command(click.Context(copair), kind).name == kind
