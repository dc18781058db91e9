"""A change as numbered lines."""

from copair.base.project import Project
from copair.dashboard import diffs
from copair.dashboard.diffs import Line
from copair.git.store import Store


def change(folder, before, after, **options):
    store = Store.create(Project(folder), folder / "git")

    def tree(files):
        entries = ""
        for name, text in files.items():
            mode = "120000" if text.startswith("/") else "100644"
            entries += f"{mode} blob {store.line('hash-object', '-w', '--stdin', stdin=text.encode())}\t{name}\0"
        return store.line("mktree", "-z", stdin=entries.encode())

    return diffs.by_file(store, tree(before), tree(after), **options)


def test_lines_that_look_like_headings_are_numbered_as_lines(tmp_path):
    (file,) = change(tmp_path, {'a "é"': "one\n-- two\n"}, {'a "é"': "one\n++ two\ndiff --git a b"})
    assert file.path == 'a "é"'
    assert file.lines[1:] == [
        Line(" ", 1, 1, "one"),
        Line("-", 2, None, "-- two"),
        Line("+", None, 2, "++ two"),
        Line("+", None, 3, "diff --git a b"),
        Line("@", None, None, "\\ No newline at end of file"),
    ]


def test_a_binary_file_a_new_link_and_a_rename_are_one_file_each(tmp_path):
    files = change(tmp_path, {"link": "text\n", "old": "same\n"}, {"binary": "\0", "link": "/etc", "new": "same\n"})
    assert [(file.path, file.added, file.removed) for file in files] == [
        ("binary", 0, 0),
        ("link", 1, 1),
        ("new", 0, 0),
    ]


def test_only_the_chosen_files_are_shown_and_lines_past_the_limit_are_counted(tmp_path):
    (file,) = change(tmp_path, {"big": ""}, {".env": "KEY=1\n", "big": "x\n" * diffs.MAX_LINES}, only={"big"})
    assert len(file.lines) == diffs.MAX_LINES
    assert file.left_out == 1


def test_a_key_is_masked_and_a_character_that_reorders_text_is_escaped(tmp_path):
    key = "ghp_" + "Zx81Qm4Lw7" * 3 + "Rt5Yu2"
    (file,) = change(tmp_path, {"a.py": ""}, {"a.py": f"token = '{key}'\n# \u202e\n"})
    assert key not in file.lines[1].text
    assert file.lines[2] == Line("+", None, 2, "# \\u202e")
