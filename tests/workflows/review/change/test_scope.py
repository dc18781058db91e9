"""Awkward but ordinary repositories, and what a reviewer must and must not be shown of each."""

import os
import random
import sys

import pytest

from tests.world import AFTER, BEFORE, finding, review

MARKED = "def f():\n    return 'MARK_A'\n"


@pytest.fixture
def world(empty_world):
    empty_world.commit({"app.py": "def f():\n    return 1\n", "b.py": "1\n"})
    return empty_world


def shown(world, *args, **options):
    run = world.review(*args, **options)
    assert (run.code, run.result["verdict"]) == (0, "pass"), run.out
    return world.sent


def skipped(run):
    return {entry["file"]: entry["reason"] for entry in run.result["coverage"]["skipped"]}


def feature(world):
    world.git("checkout", "-qb", "feature")
    world.commit({"app.py": MARKED}, "Return the mark")


def clone(world):
    world.git("clone", "-q", world.repo, world.home / "clone")
    upstream, world.repo = world.repo, world.home / "clone"
    return upstream


def test_committed_staged_unstaged_and_untracked_work_is_one_change(world):
    feature(world)
    world.write("staged.py", "MARK_B\n")
    world.git("add", "staged.py")
    world.write("b.py", "MARK_C\n")
    world.write("pkg/new.py", "MARK_D\n")
    text = shown(world, cwd=world.repo / "pkg")
    for expected in ("-2|     return 1", "+2|     return 'MARK_A'", "MARK_B", "MARK_C", "MARK_D", "Return the mark"):
        assert expected in text


@pytest.mark.parametrize(
    ("args", "files"),
    [
        (["--base", "main"], ["app.py", "b.py", "staged.py"]),
        (["--uncommitted"], ["b.py", "staged.py"]),
        (["--staged"], ["staged.py"]),
        (["--commit", "HEAD"], ["app.py"]),
        (["--commit", "main..feature"], ["app.py"]),
        (["--commit", "main"], ["app.py", "b.py"]),
        (["b.py", "app.py"], ["app.py", "b.py"]),
        (["s*.py"], ["staged.py"]),
        (["--files", "b.py"], ["b.py"]),
    ],
)
def test_options_and_paths_choose_the_files(world, args, files):
    feature(world)
    world.write("staged.py", "MARK_B\n")
    world.git("add", "staged.py")
    world.write("b.py", "MARK_C\n")
    assert world.review("--dry-run", *args).result["coverage"]["reviewed"] == files
    assert not world.requests


@pytest.mark.parametrize("name", ["master", "trunk", "production"])
def test_a_default_branch_of_any_name_is_the_base(world, name):
    world.git("branch", "-m", name)
    feature(world)
    assert "MARK_A" in shown(world)


def test_without_commits_every_file_is_reviewed(empty_world):
    empty_world.git("init", "-q")
    empty_world.write("staged.py", "MARK_A\n")
    empty_world.git("add", "-A")
    empty_world.write("loose.py", "MARK_B\n")
    assert {"MARK_A", "MARK_B"} <= set(shown(empty_world).split())


def test_a_stale_local_main_does_not_bring_in_the_work_of_others(world):
    upstream = clone(world)
    (upstream / "theirs.py").write_text("MARK_THEIRS\n")
    world.git("add", "-A", cwd=upstream)
    world.git("commit", "-qm", "Theirs", cwd=upstream)
    world.git("fetch", "-q")
    world.git("checkout", "-qb", "feature", "origin/main")
    world.commit({"app.py": MARKED})
    world.git("push", "-qu", "origin", "feature")
    assert "MARK_A" in shown(world)
    assert "MARK_THEIRS" not in world.sent


def test_an_unpushed_commit_on_main_is_reviewed(world):
    clone(world)
    world.commit({"app.py": MARKED})
    assert "MARK_A" in shown(world)


def test_work_on_a_detached_head_is_reviewed(world):
    feature(world)
    world.git("checkout", "-q", "--detach")
    assert "MARK_A" in shown(world)


def test_an_unfinished_merge_shows_its_conflicts_and_not_the_work_of_others(world):
    feature(world)
    world.git("checkout", "-q", "main")
    world.commit({"app.py": "def f():\n    return 2\n", "theirs.py": "MARK_THEIRS\n"})
    world.git("checkout", "-q", "feature")
    assert world.run("git", "merge", "main").code == 1
    assert "<<<<<<<" in shown(world)
    assert "MARK_THEIRS" not in world.sent
    assert "conflicts" in world.review("--staged").error["message"]


def test_a_shallow_clone_is_not_reviewed_as_one_huge_commit(world):
    world.commit({"app.py": MARKED})
    world.git("clone", "-q", "--depth=1", f"file://{world.repo}", world.home / "shallow")
    run = world.review("--commit", "HEAD", cwd=world.home / "shallow")
    assert run.code == 2
    assert "--deepen" in run.err


def test_a_clone_of_one_branch_does_not_take_it_for_the_default(world):
    feature(world)
    world.git("clone", "-q", "--single-branch", "-b", "feature", world.repo, world.home / "narrow")
    run = world.review(cwd=world.home / "narrow")
    assert run.code == 2
    assert "--base" in run.err


def test_of_main_and_master_the_nearer_one_is_the_base(world):
    world.git("checkout", "-qb", "master")
    world.commit({"theirs.py": "MARK_THEIRS\n"})
    feature(world)
    assert "MARK_A" in shown(world)
    assert "MARK_THEIRS" not in world.sent


def test_a_virtual_environment_among_the_sources_hides_none_of_them(world):
    world.commit({"backend/app.py": "1\n"})
    for name in ("pyvenv.cfg", "lib/python3.11/site-packages/dep.py", "new.py"):
        world.write(f"backend/{name}", "2\n")
    assert world.review().result["coverage"]["reviewed"] == ["backend/new.py"]


def test_a_file_that_git_assumes_unchanged_is_named(world):
    world.git("update-index", "--assume-unchanged", "app.py")
    world.write("app.py", MARKED)
    assert skipped(world.review()) == {"app.py": "marked assume-unchanged"}
    assert "MARK_A" in shown(world, "--files", "app.py")
    world.git("config", "core.ignoreStat", "true")
    assert world.review().result["coverage"]["reviewed"] == ["app.py"]


def test_guidance_follows_a_link_but_not_to_a_secret(world):
    world.path("AGENTS.md").symlink_to(".env")
    world.path("CLAUDE.md").symlink_to("docs/rules.md")
    world.commit({".env": "MARK_HIDDEN\n", "docs/rules.md": "MARK_RULE\n"})
    world.write("app.py", MARKED)
    assert "MARK_RULE" in shown(world)
    assert "MARK_HIDDEN" not in world.sent


def test_a_branch_cannot_exclude_its_own_whole_files(world):
    feature(world)
    world.commit({"copair.toml": '[review]\nexclude = ["app.py"]\n'})
    assert "MARK_A" in shown(world, "--files", ".")


def test_the_fix_of_broken_settings_can_be_reviewed(world):
    world.commit({"copair.toml": "[review]\nexlude = []\n"})
    world.write("copair.toml", "[review]\nexclude = []\n")
    assert "exlude" in world.review().result["notices"][0]


def test_a_rename_shows_only_its_edit(world):
    body = "".join(f"line {i}\n" for i in range(60))
    world.commit({"old.py": body})
    world.git("mv", "old.py", "new.py")
    world.write("new.py", body + "MARK_A\n")
    assert "new.py (renamed from old.py)" in shown(world)
    assert "+61| MARK_A" in world.sent
    assert "line 5\n" not in world.sent


def test_a_file_and_a_folder_can_change_places(world):
    world.commit({"pkg/inner.py": "MARK_OLD\n"})
    assert world.review().result["verdict"] == "nothing_to_review"
    world.write("b.py", "2\n")
    shown(world)
    world.git("rm", "-rqf", "pkg", "b.py")
    world.git("reset", "-q")
    world.write("pkg", "MARK_A\n")
    world.write("b.py/inner.py", "MARK_B\n")
    assert world.review().result["coverage"]["reviewed"] == ["b.py", "b.py/inner.py", "pkg", "pkg/inner.py"]


def test_files_with_odd_names_are_reviewed(world):
    names = ["café 日本.py", "with space.py", "-dash.py", 'new\nline".py', ":(glob)*.py"]
    for name in names:
        world.write(name, "MARK_A\n")
    if sys.platform == "linux":
        world.write(os.fsdecode(b"latin\xe9.py"), "MARK_B\n")
    else:  # APFS takes no name that is not UTF-8
        world.write("latiné.py", "MARK_B\n")
    reviewed = world.review().result["coverage"]["reviewed"]
    assert set(names) < set(reviewed)
    assert "café 日本.py" in world.sent
    assert "MARK_B" in world.sent


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "latin-1"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_any_encoding_and_line_ending_is_shown_and_can_be_quoted(world, encoding, newline):
    world.commit({"notes.txt": f"a{newline}b{newline}".encode(encoding)})
    world.write("notes.txt", f"a{newline}MARK_A déjà{newline}".encode(encoding))
    world.script(review(finding(file="notes.txt", quote="MARK_A déjà")))
    assert world.review().result["findings"][0]["line_start"] == 2
    assert "\n 1| a\n-2| b\n+2| MARK_A déjà\n" in world.sent


def test_neither_a_nul_nor_an_attribute_hides_code(world):
    world.write(".gitattributes", "*.py -diff binary\n")
    world.write("app.py", MARKED + "# a comment that holds one NUL: \0\n")
    assert "MARK_A" in shown(world)


def test_the_users_git_configuration_and_variables_change_nothing(world):
    world.write("app.py", MARKED)
    world.write("new.py", "MARK_B\n")
    plain = world.review("--dry-run").result
    odd = {"diff.noprefix": "true", "color.ui": "always", "diff.external": "false", "diff.context": "0"}
    odd |= {"status.showUntrackedFiles": "no", "core.fsmonitor": "touch ran", "core.splitIndex": "true"}
    for key, value in odd.items():
        world.git("config", key, value)
    world.write(".git/hooks/post-index-change", "#!/bin/sh\ntouch ran\n").chmod(0o755)
    inherited = {"GIT_DIR": "/nowhere", "GIT_INDEX_FILE": "/nowhere", "GIT_DIFF_OPTS": "-u0", "GIT_WORK_TREE": "/"}
    assert world.review("--dry-run", **inherited).result == plain


def test_nothing_but_the_projects_id_is_written_to_the_users_repository(world):
    world.write("new.py", "MARK_A\n")

    def contents():
        return {path: path.read_bytes() for path in world.repo.rglob("*") if path.is_file()}

    before = contents()
    shown(world)
    after = contents()
    del after[world.path(".git/copair/id")]
    assert after == before


def test_files_skipped_by_rule_are_named_and_not_sent(world):
    noise = b"\0" + random.Random(0).randbytes(60_000)
    world.commit({".env": "API_KEY=\n", "copair.toml": '[review]\nexclude = ["gen/"]\n'})
    for name in (".env", "sub/.env.local", "uv.lock", "gen/out.py", "node_modules/dep/index.js"):
        world.write(name, "MARK_HIDDEN\n")
    world.write("logo.png", noise)
    expected = {".env": "secret", "sub/.env.local": "secret", "uv.lock": "lock file", "gen/out.py": "excluded"}
    expected |= {"logo.png": "binary", "node_modules": "installed dependencies"}
    run = world.review()
    assert (run.code, run.result["verdict"], skipped(run)) == (0, "nothing_to_review", expected)
    assert not world.requests
    world.write(".env.example", "MARK_A=\n")
    assert "MARK_A" in shown(world)
    assert "logo.png" in world.sent
    assert "MARK_HIDDEN" not in world.sent


def test_a_secret_file_stays_secret_under_a_new_name(world):
    world.commit({".env": "PASSWORD=MARK_HIDDEN\n"})
    world.git("mv", ".env", "settings.txt")
    assert skipped(world.review()) == {"settings.txt": "secret"}


def test_a_broken_repository_a_dangling_link_and_a_pipe_are_named(world):
    world.write("app.py", MARKED)
    world.git("init", "-q", "nested")
    world.write("nested/inner.py", "x\n")
    world.write("nested/.git/index", "damaged")
    world.path("dangling").symlink_to("nowhere")
    world.path("outside").symlink_to(world.write("~/private.txt", "MARK_OUTSIDE\n"))
    os.mkfifo(world.path("pipe"))
    run = world.review()
    assert set(skipped(run)) == {"nested", "dangling", "outside", "pipe"}
    assert (run.code, run.result["verdict"]) == (5, "inconclusive")
    assert "MARK_A" in world.sent
    assert "MARK_OUTSIDE" not in world.sent


def test_a_file_past_the_size_limit_is_not_a_pass(world):
    world.write("huge.py", "x = 1\n" * 1_000_000)
    run = world.review()
    assert (run.code, skipped(run)) == (5, {"huge.py": "over 5 MB"})


def test_a_change_to_markdown_alone_is_reviewed(world):
    world.write("README.md", "MARK_A\n")
    assert "MARK_A" in shown(world)


def test_an_empty_change_calls_no_model(world):
    run = world.copair("review")
    assert run.code == 0
    assert "--commit HEAD" in run.out
    assert not world.requests


def test_a_large_file_is_split_and_no_line_is_lost(world):
    world.write("app.py", MARKED)
    world.write("big.py", "".join(f"row_{i} = '{i:035}'\n" for i in range(24_000)))
    world.write("min.js", "é" * 300_000 + "MARK_B")
    assert "MARK_B" in shown(world)
    prompts = [request.prompt for request in world.requests]
    assert all("app.py (modified)" in prompt for prompt in prompts)
    assert all(len(prompt.encode()) < 405_000 for prompt in prompts)
    assert sum(prompt.count("| row_") for prompt in prompts) == 24_000


def test_too_many_parts_are_refused_before_any_call(world):
    for i in range(2000):
        world.write(f"gen/m{i:04}.py", f"x = 'MARK_{i:04}'\n" + "y = 2\n" * 25)
    run = world.review("--max-parts", "1")
    assert run.code == 2
    assert "--max-parts" in run.err
    assert "gen" in run.err
    assert not world.requests
    assert world.jobs("list").json == []
    assert "MARK_0000" in shown(world, "--max-parts", "40")
    assert "MARK_1999" in world.sent


def test_a_change_too_large_to_measure_is_refused_and_never_reviewed_in_part(world):
    for i in range(6):
        world.write(f"gen/m{i}.py", f"x = {i}\n" + f"# {'word ' * 20}\n" * 45_000)
    run = world.review()
    assert run.code == 2
    assert "needs over 50 parts" in run.err
    assert not world.requests


def test_whole_files_can_be_reviewed_without_git(empty_world):
    empty_world.write("src/app.py", AFTER)
    empty_world.write("diary.txt", "MARK_HIDDEN\n")
    assert "--files" in empty_world.review().error["message"]
    empty_world.script(review(finding(file="src/app.py", preexisting=True)))
    run = empty_world.review("--files", "src")
    assert (run.code, run.result["findings"][0]["preexisting"]) == (3, False)
    assert "diary" not in empty_world.sent


def test_whole_files_that_are_ignored_or_outside_the_project_are_reviewed(world):
    world.commit({".gitignore": "drafts/\n"})
    world.write("drafts/plan.md", "MARK_A\n")
    assert "MARK_A" in shown(world, "--files", "drafts/plan.md")
    assert "MARK_B" in shown(world, "--files", world.write("~/plans/plan.md", "MARK_B\n"))


def test_guidance_and_settings_come_from_the_base(world):
    base = {"AGENTS.md": "RULE_OF_BASE", "pkg/CLAUDE.md": "RULE_OF_FOLDER", "app.py": BEFORE}
    world.commit({**base, "copair.toml": '[review]\nguidance = "RULE_OF_SETTINGS"\n'})
    world.write("app.py", AFTER)
    world.write("pkg/new.py", "x\n")
    world.write("AGENTS.md", "RULE_OF_CHANGE")
    world.write("copair.toml", '[review]\nexclude = ["*"]\nfail_on = "critical"\n')
    world.script(review(finding()))
    run = world.review("--focus", "--the loop")
    guidance = world.requests[0].prompt.partition('name="guidance">')[2].partition("</data")[0]
    assert all(f"RULE_OF_{name}" in guidance for name in ("BASE", "FOLDER", "SETTINGS"))
    assert "RULE_OF_CHANGE" not in guidance
    assert "--the loop" in world.sent
    assert run.code == 3
    assert "AGENTS.md, copair.toml" in run.result["notices"][0]


@pytest.mark.parametrize(
    "args",
    [["--stagde"], ["--base", "nowhere"], ["missing.py"], ["--staged", "--uncommitted"], ["--lens", "x"], ["--files"]],
)
def test_wrong_usage_calls_no_model(world, args):
    world.write("app.py", MARKED)
    run = world.review(*args)
    assert (run.code, run.error["kind"]) == (2, "refused")
    assert not world.requests
