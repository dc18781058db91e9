"""A check under copair gives the result that it gives in the user's checkout, and the writer sees the same."""

import pytest

from tests.pair import pair, work
from tests.workspace import helpers
from tests.workspace.helpers import sh

KINDS = [
    helpers.uv_project,
    helpers.virtualenv_outside,
    helpers.npm_workspaces,
    helpers.pnpm_workspaces,
    helpers.cmake_project,
    helpers.cargo_project,
    helpers.tests_in_a_submodule,
]


def build(world, command, *args):
    world.script(pair([work(command)]))
    run = world.copair("build", "Do it", "--json", "--no-plan", "--scope", "**", "--rounds", "1", *args)
    world.jobs("cancel", run.job)
    return run.result


def files_of(world):
    return {path: path.lstat().st_mtime_ns for path in world.repo.rglob("*")}


@pytest.mark.parametrize("set_up", KINDS)
def test_a_good_edit_converges_and_a_bug_fails_for_the_check_and_the_writer_alike(empty_world, need, set_up):
    world = empty_world
    project = set_up(world, need)
    sh(world, project.check)
    world.review("--staged")  # the first job gives the project its id
    before = files_of(world)
    for writer, text, outcome in (("claude", project.good, "converged"), ("codex", project.bad, "checks_failing")):
        command = f"echo '{text}' > {project.file}; ({project.check}) && echo WRITER_$((1 + 1))"
        result = build(world, command, "--check", project.check, "--implementer", writer)
        assert result["outcome"] == outcome, result["checks"]
        assert result["changed"] == [project.file]
        assert result["notices"] == []
        assert ("WRITER_2" in world.sent) == (outcome == "converged")
    assert files_of(world) == before


@pytest.mark.parametrize("set_up", [helpers.cmake_project, helpers.cargo_project])
def test_outside_the_sandbox_a_compiled_path_does_not_lead_back_to_the_checkout(empty_world, need, set_up):
    project = set_up(empty_world, need)
    sh(empty_world, project.check)
    command = f"echo '{project.bad}' > {project.file}"
    result = build(empty_world, command, "--check", project.check, "--checks-outside-sandbox")
    assert result["outcome"] == "checks_failing"


def test_a_later_check_rebuilds_only_what_changed(empty_world):
    world = empty_world
    makefile = "t: a.o b.o\n\tcc -o t a.o b.o\n%.o: %.c\n\tcc -g -c $<\ntest: t\n\t./t\n"
    sources = {"a.c": "int b(void);\nint main(void) { return b(); }\n", "b.c": "int b(void) { return 0; }\n"}
    world.commit({".gitignore": "*.o\nt\n", "Makefile": makefile, **sources})
    sh(world, "make test")
    output = build(world, "sed -i.bak 's/0/1/' b.c; rm b.c.bak", "--check", "make test")["checks"][0]["output"]
    assert "-c b.c" in output
    assert "-c a.c" not in output
    assert "Error 1" in output


def test_what_the_writer_built_does_not_hide_a_break(empty_world):
    makefile = "t: t.c\n\tcc -o t t.c\ntest: t\n\t./t\n"
    empty_world.commit({".gitignore": "t\n", "t.c": "int main(void) { return 0; }\n", "Makefile": makefile})
    command = "make; sed -i.bak 's/return 0/return 1/' t.c; rm t.c.bak; touch t"
    assert build(empty_world, command, "--setup", "make", "--check", "make test")["outcome"] == "checks_failing"


def test_what_an_earlier_check_built_does_not_hide_a_break(empty_world):
    empty_world.commit({".gitignore": "dist/\n", "src/a.py": "import util\n", "src/util.py": "x = 1\n"})
    empty_world.write("dist/a.py", "")
    check = 'for to in dist "$HOME/lib"; do mkdir -p $to; cp src/*.py $to; done; PYTHONPATH=$HOME/lib python3 dist/a.py'
    assert build(empty_world, "mv src/util.py src/helpers.py", "--check", check)["outcome"] == "checks_failing"


def test_a_build_folder_that_git_does_not_ignore_works_and_never_lands(empty_world, need):
    project = helpers.cmake_project(empty_world, need)
    empty_world.git("rm", "-q", ".gitignore")
    empty_world.git("commit", "-qm", "Ignore nothing")
    result = build(empty_world, f"echo 1.0 > price.txt; {project.check}", "--check", project.check)
    assert result["outcome"] == "converged"
    assert result["changed"] == ["price.txt"]


def test_private_files_go_to_checks_alone_and_secret_or_excluded_ones_to_nobody(empty_world):
    world = empty_world
    world.commit({".gitignore": "*\n!.gitignore\n!*.md\n", "README.md": ""})
    names = ["notes/todo.txt", "pkg/_version.py", "dist/app.js", "node_modules/a/ca.pem", ".env", "dumps/db.sql"]
    for name in names:
        world.write(name, "x")
    world.write("~/.config/copair/config.toml", '[workspace]\nexclude = ["dumps/"]\n')
    listing = f'for name in {" ".join(names)}; do test -f $name && printf "has:$name "; done; echo'
    result = build(world, f"{listing}; echo x > README.md", "--check", listing)
    assert result["checks"][0]["output"].split() == [f"has:{name}" for name in names[:4]]
    writer_has = next(request.tool_results[0] for request in world.requests if request.tool_results)
    assert [name for name in names if f"has:{name}" in writer_has] == names[1:4]


def test_huge_things_are_lent_or_left_out_with_a_notice(empty_world):
    world = empty_world
    world.commit({".gitignore": "data/\nbuild/\nweights.bin\n", "app.py": ""})
    for name, size in (("data/a", 2), ("build/a.o", 2), ("weights.bin", 60)):
        world.write(name, bytes(size * 10**6))
    check = 'test -s data/a -a -s weights.bin && ! touch data/a && test -z "$(git status --porcelain -- data)"'
    world.env["COPAIR_WORKSPACE_COPY_MB"] = "1"
    result = build(world, "echo x > app.py", "--check", check)
    assert result["outcome"] == "converged"
    assert "lent to the workspace read-only: data, weights.bin" in " ".join(result["notices"])
    assert not any(path.stat().st_size > 10**6 for path in world.pool.rglob("*.bin") if not path.is_symlink())


def test_an_added_sibling_resolves_from_the_workspace(empty_world):
    empty_world.commit({"app.py": ""})
    empty_world.write("~/shared lib/value", "1")
    options = ["--check", "cat '../shared lib/value'", "--add-dir", "../shared lib"]
    assert build(empty_world, "echo x > app.py", *options)["outcome"] == "converged"


def test_a_workspace_has_history_tags_and_lfs_content_but_no_remote(empty_world, need):
    world = empty_world
    helpers.put_on_path(world, need("git-lfs"))
    world.commit({"app.py": ""}, "OLD_SUBJECT")
    sh(world, "git lfs install --local; git lfs track '*.bin'; git tag v7.7.7")
    world.git("remote", "add", "origin", "https://me:hunter2hunter2@git.example.invalid/a.git")
    world.commit({"model.bin": "WEIGHTS"})
    check = (
        "touch model.bin; git log --format=%s; git describe --tags; cat model.bin; git remote -v; git status --short"
    )
    result = build(world, f"echo x > app.py; {check}", "--check", check)
    for seen in (result["checks"][0]["output"], world.requests[1].tool_results[0]):
        assert "OLD_SUBJECT\nv7.7.7-1-" in seen
        assert "WEIGHTS M app.py" in seen
        assert "model.bin" not in seen
