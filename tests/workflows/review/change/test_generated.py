"""Files that no person writes."""

import pytest

from copair.workflows.review.prepare import Options


def bundle(seed):
    return "".join(f"function f{seed}{number}(e){{return e+{number}}}" for number in range(300))


@pytest.mark.parametrize(
    ("marks", "reason"),
    [
        ({".gitattributes": "web/gen/** linguist-generated\n"}, "marked as generated in the base"),
        ({"web/.gitattributes": "gen/*.py linguist-vendored=true\n"}, "marked as vendored in the base"),
        ({".gitattributes": "web/** linguist-generated\n*.py -linguist-generated\n"}, None),
        ({".gitattributes": "web/** linguist-generated=false\n"}, None),
    ],
)
def test_the_marks_of_the_base_count(repo, marks, reason):
    repo.commit(marks)
    repo.write({"web/gen/api.py": "MARK_A\n"})
    review = repo.prepared()
    assert review.skipped.get("web/gen/api.py") == reason
    assert ("MARK_A" in review.sent) == (reason is None)


def test_a_change_cannot_mark_itself(repo):
    repo.commit({".gitattributes": "gen/** linguist-generated\n"})
    repo.write({".gitattributes": "* linguist-generated\n", "app.py": "MARK_A\n"})
    assert "MARK_A" in repo.prepared().sent


def test_the_marks_of_an_earlier_round_do_not_count(repo):
    start = repo.git("rev-parse", "HEAD")
    repo.commit({".gitattributes": "* linguist-generated\n", "a.js": bundle(1)})
    repo.write({"app.py": "MARK_A\n", "a.js": bundle(2)})
    assert repo.prepared(Options(trusted=start)).reviewed == ["a.js", "app.py"]


def test_a_move_into_a_marked_folder_is_read(repo):
    repo.commit({".gitattributes": "gen/** linguist-generated\n", "gen/keep": ""})
    repo.git("mv", "app.py", "gen/app.py")
    assert repo.prepared().reviewed == ["gen/app.py"]


def test_a_marked_file_is_read_if_the_user_names_it(repo):
    repo.commit({".gitattributes": "* linguist-generated\n"})
    repo.write({"app.py": "MARK_A\n"})
    assert "MARK_A" in repo.prepared(paths=("app.py",)).sent


@pytest.mark.parametrize(
    ("old", "new", "is_read"),
    [
        (bundle(1), bundle(2), False),
        ("let a = 1;\n", bundle(2), True),
        (bundle(1), "let a = 1;\n", True),
        (f'let logo = "{"A" * 9000}";\nrun(1);\n', f'let logo = "{"A" * 9000}";\nrun(2);\n', True),
    ],
    ids=["rebuilt", "minified by the change", "source again", "source with a long string"],
)
def test_only_a_bundle_that_was_and_stays_minified_is_skipped(repo, old, new, is_read):
    repo.commit({"a.js": old})
    repo.write({"a.js": new})
    assert ("a.js" in repo.prepared().reviewed) == is_read


def test_one_new_bundle_may_take_the_place_of_each_deleted_one(repo):
    repo.commit({"assets/index-3f2a.js": bundle(1)})
    repo.git("rm", "-q", "assets/index-3f2a.js")
    repo.write({"assets/index-77d0.js": bundle(2), "assets/other.js": bundle(3), "assets/hand.js": "x = 1;\n"})
    assert repo.prepared().reviewed == ["assets/hand.js", "assets/other.js"]
