"""Only a key that the base does not have counts as added."""

import pytest

from copair.workspace.keys import files_with_new_keys
from tests.pair import KEY

OTHER = "sk-ant-" + "api03-" + "Bn4Tr2" * 10
OLD = f'KEY = "{KEY}"\n'


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"old.py": OLD + "x = 1\n"}, []),
        ({"old.py": f"if True:\n    renamed = '{KEY}'\n"}, []),
        ({"old.py": None, "moved.py": OLD}, []),
        ({"copy.py": OLD}, []),
        ({"old.py": None}, []),
        ({"old.py": f'KEY = "{OTHER}"\n'}, ["old.py"]),
        ({"old.py": f'KEY = "{KEY}", "{OTHER}"\n'}, ["old.py"]),
        ({"a.py": f"# {OTHER}\n", "copy.py": OLD}, ["a.py"]),
        ({"wide.txt": f"key: {OTHER}\n".encode("utf-16")}, ["wide.txt"]),
        ({"yarn.lock": f"resolved https://me:{OTHER[-20:]}@example.com/\n"}, ["yarn.lock"]),
    ],
)
def test_a_file_is_named_if_it_gains_a_key(repository, change, named):
    base = repository.commit({"old.py": OLD})
    tree = repository.commit(change)
    assert files_with_new_keys(repository.store(), base, tree) == named
