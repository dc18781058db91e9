"""Merging trees and updating files, on real git. A tree is written as a dict from path to content."""

from typing import NamedTuple

import pytest

from copair.base.project import Project
from copair.git.store import Store, join_paths, split_paths
from copair.git.update import merge, obstacles, update_files, without_changes_to


class File(NamedTuple):
    content: str
    mode: str = "100644"


def executable(content):
    return File(content, "100755")


def link(target):
    return File(target, "120000")


TEXT = "".join(f"line {number}\n" for number in range(20))
TOP_EDITED = TEXT.replace("line 0", "top")
END_EDITED = TEXT.replace("line 19", "end")
BOTH_EDITED = TOP_EDITED.replace("line 19", "end")
CLASHING = TEXT.replace("line 0", "another top")
ODD_NAME = 'é "a"\tb\nc'


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    (tmp_path / "project").mkdir()
    return Store.create(Project(tmp_path / "project"), tmp_path / "store")


def write_tree(store, files):
    lines = []
    for path, file in files.items():
        if isinstance(file, str):
            file = File(file)
        blob = store.line("hash-object", "-w", "--stdin", stdin=file.content.encode())
        lines.append(f"{file.mode} {blob}\t{path}")
    with store.index_of() as index:
        store.git("update-index", "-z", "--index-info", stdin=join_paths(lines), env=index)
        return store.line("write-tree", env=index)


def read_tree(store, tree):
    files = {}
    for line in split_paths(store.git("ls-tree", "-r", "-z", tree)):
        details, path = line.split("\t", 1)
        mode, _, blob = details.split()
        content = store.git("cat-file", "blob", blob).decode()
        files[path] = content if mode == "100644" else File(content, mode)
    return files


def merge_files(store, base, ours, theirs):
    tree, conflicts = merge(store, write_tree(store, base), write_tree(store, ours), write_tree(store, theirs))
    return read_tree(store, tree), sorted(conflicts)


# The base, ours, theirs, and the result.
CLEAN_MERGES = {
    "only we changed": ({"a": TEXT}, {"a": TOP_EDITED}, {"a": TEXT}, {"a": TOP_EDITED}),
    "only they changed": ({"a": TEXT}, {"a": TEXT}, {"a": END_EDITED}, {"a": END_EDITED}),
    "the same edit": ({"a": TEXT}, {"a": TOP_EDITED}, {"a": TOP_EDITED}, {"a": TOP_EDITED}),
    "edits far apart": ({"a": TEXT}, {"a": TOP_EDITED}, {"a": END_EDITED}, {"a": BOTH_EDITED}),
    "different new files": ({}, {"a": "1"}, {"b": "2"}, {"a": "1", "b": "2"}),
    "we renamed, they edited": ({"a": TEXT}, {"b": TEXT}, {"a": END_EDITED}, {"b": END_EDITED}),
    "we edited, they renamed": ({"a": TEXT}, {"a": TOP_EDITED}, {"b": END_EDITED}, {"b": BOTH_EDITED}),
    "we edited, they set a mode": (
        {"a": TEXT},
        {"a": TOP_EDITED},
        {"a": executable(TEXT)},
        {"a": executable(TOP_EDITED)},
    ),
    "we set a mode, they edited": (
        {"a": TEXT},
        {"a": executable(TEXT)},
        {"a": END_EDITED},
        {"a": executable(END_EDITED)},
    ),
    "they deleted": ({"a": TEXT, "b": "1"}, {"a": TEXT, "b": "2"}, {"b": "1"}, {"b": "2"}),
    "both deleted": ({"a": TEXT}, {"b": "1"}, {}, {"b": "1"}),
    "they changed a binary file": ({"a": "\0a"}, {"a": "\0a", "b": "1"}, {"a": "\0b"}, {"a": "\0b", "b": "1"}),
    "we renamed a binary file that they changed": ({"a": "\0a"}, {"b": "\0a"}, {"a": "\0b"}, {"b": "\0b"}),
    "they changed a link": ({"a": link("x")}, {"a": link("x"), "b": "1"}, {"a": link("y")}, {"a": link("y"), "b": "1"}),
}
# The base, ours, theirs, and the paths in conflict.
CONFLICTS = {
    "edits to one line": ({"a": TEXT}, {"a": TOP_EDITED}, {"a": CLASHING}, ["a"]),
    "both added": ({}, {"a": "1"}, {"a": "2"}, ["a"]),
    "we edited, they deleted": ({"a": TEXT}, {"a": TOP_EDITED}, {}, ["a"]),
    "we deleted, they edited": ({"a": TEXT}, {}, {"a": END_EDITED}, ["a"]),
    "we renamed, they deleted": ({"a": TEXT}, {"b": TEXT}, {}, ["b"]),
    "two new names": ({"a": TEXT}, {"b": TEXT}, {"c": TEXT}, ["a", "b", "c"]),
    "we renamed, and the edits clash": ({"a": TEXT}, {"b": TOP_EDITED}, {"a": CLASHING}, ["b"]),
    "they renamed, and the edits clash": ({"a": TEXT}, {"a": TOP_EDITED}, {"b": CLASHING}, ["b"]),
    "we edited, they renamed onto our new file": ({"a": TEXT}, {"a": TOP_EDITED, "b": "1"}, {"b": TEXT}, ["b"]),
    "both changed a binary file": ({"a": f"\0\n{TEXT}"}, {"a": f"\0\n{TOP_EDITED}"}, {"a": f"\0\n{END_EDITED}"}, ["a"]),
    "both changed a link": ({"a": link("x")}, {"a": link("y")}, {"a": link("z")}, ["a"]),
    "our file, their link": ({}, {"a": "1"}, {"a": link("x")}, ["a"]),
    "our file, their folder": ({}, {"a": "1"}, {"a/b": "2"}, ["a"]),
    "our folder, their file": ({}, {"a/b": "1"}, {"a": "2"}, ["a"]),
    "a name that git would quote": ({}, {ODD_NAME: "1"}, {ODD_NAME: "2"}, [ODD_NAME]),
}


@pytest.mark.parametrize(("base", "ours", "theirs", "merged"), CLEAN_MERGES.values(), ids=CLEAN_MERGES)
def test_compatible_changes_are_merged(store, base, ours, theirs, merged):
    assert merge_files(store, base, ours, theirs) == (merged, [])


@pytest.mark.parametrize(("base", "ours", "theirs", "paths"), CONFLICTS.values(), ids=CONFLICTS)
def test_a_conflict_is_named_and_leaves_our_files_as_they_were(store, base, ours, theirs, paths):
    files, conflicts = merge_files(store, base, ours, theirs)
    assert conflicts == paths
    assert files == ours


def test_a_conflict_does_not_hold_back_the_other_files(store):
    files, _ = merge_files(store, base={"a": TEXT}, ours={"a": TOP_EDITED}, theirs={"a": CLASHING, "b": "new"})
    assert files == {"a": TOP_EDITED, "b": "new"}


def test_our_new_file_stays_in_a_folder_that_they_renamed(store):
    files, conflicts = merge_files(store, base={"d/a": TEXT}, ours={"d/a": TEXT, "d/b": "1"}, theirs={"e/a": TEXT})
    assert conflicts == ["e/b"]
    assert files == {"e/a": TEXT, "d/b": "1"}


def check_out(store, files):
    tree = write_tree(store, files)
    update_files(store, store.empty_tree, tree)
    return tree


def test_an_update_deletes_the_folders_that_it_empties(store):
    current = check_out(store, {"old/deep/a": "1"})
    update_files(store, current, write_tree(store, {"b": "2"}))
    assert list(store.root.iterdir()) == [store.root / "b"]


def test_an_update_keeps_a_private_file_private(store):
    current = check_out(store, {"a": "1"})
    (store.root / "a").chmod(0o600)
    update_files(store, current, write_tree(store, {"a": "2"}))
    assert (store.root / "a").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("on_disk", "wanted", "paths"),
    [
        ("other", {"a": "2"}, []),
        ("a", {"a": "2"}, ["a"]),
        ("b", {"a": "1", "b": "2"}, ["b"]),
        ("b", {"a": "1", "b/c": "2"}, ["b/c"]),
    ],
)
def test_a_file_that_an_update_would_destroy_is_an_obstacle(store, on_disk, wanted, paths):
    current = check_out(store, {"a": "1"})
    (store.root / on_disk).write_text("the user's own")
    assert obstacles(store, current, write_tree(store, wanted)) == paths


@pytest.mark.parametrize(
    ("paths", "expected"),
    [([], {"a/b": "2", "c": "3"}), (["c"], {"a/b": "2"}), (["a"], {"a": "1", "c": "3"})],
)
def test_only_the_named_paths_are_put_back(store, paths, expected):
    base, tree = write_tree(store, {"a": "1"}), write_tree(store, {"a/b": "2", "c": "3"})
    assert read_tree(store, without_changes_to(store, base, tree, paths)) == expected
