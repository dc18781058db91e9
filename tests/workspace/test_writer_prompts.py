from copair.base.secrets import mask
from copair.workspace.check_options import JobChecks
from copair.workspace.writer_prompts import commands_for_prompt


def test_a_tolerated_check_is_marked_even_if_its_command_holds_a_key():
    command = "TOKEN=ghp_" + "a1B2" * 9 + " make test"
    checks = JobChecks(timeout_seconds=1, commands=[command, "make lint"], tolerated=[mask(command)])
    lines = commands_for_prompt(checks).text.splitlines()
    assert ["need not pass" in line for line in lines] == [True, False]
