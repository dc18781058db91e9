import pytest

from copair.base.project import find_project
from copair.workspace.sync import history


@pytest.mark.parametrize("text", ['say "a\\b" # é', "\x1b[1mbold", "a\tb\rc\x0cd"])
def test_git_reads_a_copied_setting_back_as_it_was(repository, text):
    setting = (f"section.{text}.name", f" {text}\nmore ")
    history.add_settings(repository.root / ".git", [setting])
    assert setting in history.settings_of(find_project(repository.root))
