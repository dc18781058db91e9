import pytest

from copair.git.patterns import relative_to_root


@pytest.mark.parametrize(
    ("pattern", "folder", "from_top"),
    [
        ("*.py", "", "*.py"),
        ("*.py", "app", "app/**/*.py"),
        ("!tests/", "app", "!app/**/tests/"),
        ("./main.py", "app", "app/main.py"),
        ("../setup.py", "app", "/setup.py"),
        (".", "app", "app/**"),
        ("..", "app", "**"),
        ("a/b", "[id]", r"\[id]/a/b"),
    ],
)
def test_a_pattern_written_in_a_folder_means_the_same_from_the_top(pattern, folder, from_top):
    assert relative_to_root(pattern, folder) == from_top
