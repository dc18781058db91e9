from copair.base.secrets import mask
from copair.config.model import ExtraPermissions
from copair.workspace.check_options import JobChecks
from copair.workspace.writer_prompts import commands_for_prompt, tools_for_prompt


def test_a_tolerated_check_is_marked_even_if_its_command_holds_a_key():
    command = "TOKEN=ghp_" + "a1B2" * 9 + " make test"
    checks = JobChecks(timeout_seconds=1, commands=[command, "make lint"], tolerated=[mask(command)])
    lines = commands_for_prompt(checks).text.splitlines()
    assert ["need not pass" in line for line in lines] == [True, False]


def test_only_a_writer_from_which_the_checkouts_secrets_are_hidden_is_told_how_to_diff():
    assert "git diff" in tools_for_prompt(ExtraPermissions(), in_workspace=False)
    assert "git diff" not in tools_for_prompt(ExtraPermissions(), in_workspace=True)
    assert "git diff" not in tools_for_prompt(ExtraPermissions(unrestricted=True), in_workspace=False)
