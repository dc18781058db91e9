"""Only a key that the base does not have counts as added."""

import hashlib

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
        ({"dump.sql": ("-" * 999 + "\n") * 5100 + f"{OTHER}\n"}, ["dump.sql"]),
        ({"yarn.lock": f"resolved https://me:{OTHER[-20:]}@example.com/\n"}, ["yarn.lock"]),
    ],
)
def test_a_file_is_named_if_it_gains_a_key(repository, change, named):
    base = repository.commit({"old.py": OLD})
    tree = repository.commit(change)
    assert files_with_new_keys(repository.store(), base, tree) == named


def test_a_key_in_git_lfs_counts(repository):
    base, content = repository.commit({"old.py": OLD}), f"{OTHER}\n".encode()
    digest = hashlib.sha256(content).hexdigest()
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{digest}\nsize {len(content)}\n"
    tree, store = repository.commit({"c.json": pointer}), repository.store()
    (store.root / "c.json").write_bytes(content)
    assert files_with_new_keys(store, base, tree) == ["c.json"]
