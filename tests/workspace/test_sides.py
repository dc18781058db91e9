import json

import pytest

from copair.testing import Call, Reply, Say, Shell
from tests.sandbox.machines import ask_to_run, remove_sandbox
from tests.world import AFTER, BEFORE, finding, review


def on(side, command):
    return Shell(command, {"side": side})


def read_old(path):
    return Call("mcp__copair__read_old", {"path": path})


def offers_a_side(request):
    return "give `side`" in json.dumps(request.body)


def test_a_reviewer_runs_each_side_in_a_workspace_that_lasts(world, agent):
    world.commit({"other.py": "x = 1\n", "seen.py": "y = 1\n", "app.py": BEFORE}, "Add the others")
    world.write("app.py", AFTER)
    call = "python3 -c 'import app; print(app.average([]))'"
    world.script(
        on("old", f"{call}; cat other.py"),
        on("new", f'{call}; echo mine > note; echo home > "$HOME/note"'),
        on("new", 'cat note "$HOME/note" seen.py; git log --format=%s -S"x = 1"; git status --short'),
        on("old", "ls"),
        Shell("ls; touch note"),
        on("both", "ls"),
        review(),
    )
    result = world.review("--by", agent).result
    old, new, later, other_side, frozen, mistaken = world.requests[-1].tool_results
    assert offers_a_side(world.requests[0])
    assert "0\nx = 1" in old
    assert "ZeroDivisionError" in new
    assert "mine\nhome\ny = 1\nAdd the others\n M app.py" in later
    assert "note" not in other_side
    assert "Read-only file system" in frozen or "Operation not permitted" in frozen
    assert "`side` takes new or old" in mistaken
    assert result["opened"] == ["seen.py"]
    assert not world.path("note").exists()


def test_every_conversation_has_workspaces_of_its_own(world):
    def script(request):
        if not request.calls_this_turn:
            return on("new", "echo visit >> visits; sleep 1; echo visits: $(wc -l < visits)")
        if "rulings" in request.schema["properties"]:
            return Reply({"rulings": []})
        return review(finding(severity="medium"))

    world.script(script)
    world.review("--by", "both")
    results = [result for request in world.requests for result in request.tool_results]
    assert len(results) == 3  # two reviewers, and a witness
    assert all("visits: 1" in result for result in results)


def test_a_side_shows_nothing_that_the_frozen_checkout_hides(world):
    world.write("~/.config/copair/config.toml", '[checks]\ncarry = ["build/local.cfg"]\n')
    world.commit({".gitignore": "notes/\nbuild/\n", ".env.prod": "A=plum pudding\nB=1\nC=2\n", "app.py": BEFORE})
    world.git("mv", ".env.prod", "settings.txt")
    world.commit({"app.py": AFTER})
    world.write(".env", "TOKEN=quince jelly\n")
    world.write("notes/diary.txt", "damson wine\n")
    world.write("build/local.cfg", "pass = sloe gin\n")
    search = "grep -rs -e plum -e quince -e damson -e sloe . --exclude-dir=.git; echo found $?; git log -p"
    world.script(on("new", search), on("old", search), read_old(".env.prod"), read_old("x/../.env.prod"), review())
    world.review("--commit", "HEAD")
    new, old, *by_name = world.requests[-1].tool_results
    for result in (new, old):
        assert "found 1" in result
        assert "A=[masked]" in result
    assert all("or it is secret" in result for result in by_name)
    for secret in ("pudding", "jelly", "wine", "sloe gin"):
        assert secret not in "\n".join([new, old, *by_name])


@pytest.mark.parametrize("reason", ["--no-run", "setting", "no sandbox"])
def test_where_no_code_runs_the_old_files_can_still_be_read(world, agent, reason):
    key = "ghp_" + "a1B2c3D4e5F6" * 3
    world.commit({"gone.py": f"token = '{key}'\n", "app.py": BEFORE})
    world.write("app.py", AFTER)
    if reason == "setting":
        world.write("~/.config/copair/config.toml", "[review]\nrun = false\n")
    if reason == "no sandbox":
        remove_sandbox(world)
    world.script(on("new", "echo ran"), read_old("app.py"), read_old("gone.py"), read_old("../app.py"), review())
    result = world.review("--by", agent, *[reason] * reason.startswith("--")).result
    refused, old, masked, outside = world.requests[-1].tool_results
    assert not offers_a_side(world.requests[0])
    assert "The command was not run" in refused
    assert "2|     if not values:" in old
    assert "token = '[masked]'" in masked
    assert "there was no file" in outside
    assert result["opened"] == []
    assert not world.pool.exists()


def test_a_review_that_only_reads_makes_no_workspace(world):
    world.script(Shell("cat app.py"), read_old("app.py"), review())
    assert world.review().code == 0
    assert not world.pool.exists()


def test_experiments_that_fail_do_not_spoil_a_review(world):
    world.script(on("new", "no-such-program"), on("old", "exit 2"), read_old("absent.py"), review())
    assert world.review().result["verdict"] == "pass"


def test_what_a_workspace_lacks_is_a_notice(world):
    with world.write("data.bin", "").open("wb") as file:
        file.truncate(50_000_000)
    world.script(on("new", "true"), review())
    assert "lent to the workspace read-only: data.bin" in "\n".join(world.review("app.py").result["notices"])


def test_a_question_can_be_answered_from_the_history_and_by_trying(world):
    commands = [on("old", "git log --format=%s -S average; cat app.py"), on("new", "touch tried; cat app.py")]
    run, (old, new) = ask_to_run(world, commands)
    assert f"Work\n{BEFORE}" in old
    assert AFTER in new
    assert run.result["opened"] == ["app.py"]
    assert not world.path("tried").exists()
    world.script(commands[0], Say("Done."))
    assert world.copair("--confined", "ask", "--no-run", "Why?").code == 0
    assert "Leave `side` out" in world.requests[-1].tool_results[0]
    assert "--no-run is for a question" in world.ask("--no-run", "--write", "Do it.").error["message"]
