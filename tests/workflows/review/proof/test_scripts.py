import socket
import sys
import threading

import pytest

from copair.testing import Reply, Shell
from tests.world import AFTER, BEFORE, eventually, finding, review

EMPTY_LIST = "python3 -c 'from app import average; assert average([]) == 0'"
NO_ANSWER = Reply({**review().value, "withdrawn": []})


def prove(world, scripts, *args, before=(), **place):
    """Review with one finding for each script. Return the result, and each proof by its script's name."""
    findings = [finding(title=title, repro=script, **place) for title, script in scripts.items()]
    world.script(*before, review(*findings), NO_ANSWER)
    result = world.review(*args).result
    return result, {found["title"]: found["proof"] for found in result["findings"]}


def outcomes(proofs):
    return {title: proof["outcome"] for title, proof in proofs.items()}


def test_each_outcome_in_a_compiled_language_whose_checkout_was_built_from_the_new_code(empty_world, agent, need):
    need("make")
    need("cc")
    world = empty_world
    world.commit(
        {
            "Makefile": "app: app.o\n",  # it does not know of the header
            "app.c": '#include "limit.h"\nint main(int count, char **words) { return count > LIMIT; }\n',
            "limit.h": "#define LIMIT 2\n",
            ".gitignore": "app\n*.o\n",
        }
    )
    world.write("limit.h", "#define LIMIT 1\n")
    assert world.run("make").code == 0
    scripts = {
        "regression": "make -s && ./app one",
        "fails_both": "make -s && ./app one two",
        "not_reproduced": "make -s && ./app",
        "not_run": "grep 'LIMIT 2' limit.h",
        "unbuilt": "./app one",
    }
    result, proofs = prove(world, scripts, "--by", agent, file="limit.h", quote="#define LIMIT 1")
    assert outcomes(proofs) == {**{name: name for name in scripts}, "unbuilt": "fails_both"}
    assert (proofs["unbuilt"]["old"]["exit_code"], proofs["unbuilt"]["new"]["exit_code"]) == (127, 127)
    assert "left out where the code was run: app" in "\n".join(result["notices"])
    assert world.run("./app", "one").code == 1


def test_a_script_whose_runs_disagree_is_flaky_and_goes_back(world, agent):
    """Only through the network can one run know of another, so a server of the test's lets one run in."""
    connect = "python3 -c \"import app, socket; socket.create_connection(('127.0.0.1', {})).recv(1)[0]\""
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(60)

        def answer_one():
            with server, server.accept()[0] as client:
                client.send(b"!")

        thread = threading.Thread(target=answer_one)
        thread.start()
        _, proofs = prove(world, {"luck": connect.format(server.getsockname()[1])}, "--by", agent, "--network")
        thread.join()
    assert outcomes(proofs) == {"luck": "flaky"}
    assert "passed once and failed once" in world.requests[1].prompt


def test_a_script_finds_nothing_that_the_reviewer_or_another_run_left(world):
    world.commit({".gitignore": "node_modules/\n*.tmp\n"})
    world.write("app.py", f"{AFTER}# edited\n")
    world.write("node_modules/a/b/index.js", "same")
    trails = {
        "ignored": ("touch left.tmp", "test ! -e left.tmp"),
        "dependency": (
            'f=node_modules/a/b/index.js; touch -r $f "$HOME/t"; printf diff > $f; touch -r "$HOME/t" $f',
            "test $(cat node_modules/a/b/index.js) = same",
        ),
        "deleted": ("rm -r node_modules/a", "test -d node_modules/a/b"),
        "home": ('touch "$HOME/left"', 'test ! -e "$HOME/left"'),
        "temporary": ('touch "$TMPDIR/left"', 'test ! -e "$TMPDIR/left"'),
        "history": ("git tag left", 'test -z "$(git tag)"'),
        "process": ("(sleep 0.3; touch late) >/dev/null 2>&1 & true", "sleep 0.4; test ! -e late"),
    }
    scripts = {
        name: f"set -e; python3 -c 'import app'; {is_clean}; {leave}" for name, (leave, is_clean) in trails.items()
    }
    everything = "; ".join(leave for leave, _ in trails.values())
    meddling = [Shell(everything, {"side": side}) for side in ("new", "old")]
    _, proofs = prove(world, scripts, before=meddling)
    assert outcomes(proofs) == dict.fromkeys(trails, "not_reproduced")
    assert {proof["old"]["exit_code"] for proof in proofs.values()} == {0}
    # The next review is given the slots that this one's reviewer used.
    all_clean = "; ".join(["set -e; python3 -c 'import app'", *(is_clean for _, is_clean in trails.values())])
    _, proofs = prove(world, {"all": all_clean}, "--fresh")
    assert (proofs["all"]["old"]["exit_code"], proofs["all"]["new"]["exit_code"]) == (0, 0)
    assert not list(world.pool.glob("*/*.owner"))


def test_a_script_cannot_leave_the_sandbox_and_a_hang_is_a_failure(world):
    private = world.write("~/notes.txt", "for my eyes only")
    world.write("~/.config/copair/config.toml", "[review]\nscript_seconds = 3\n")
    world.write("app.py", f"{AFTER}def wait():\n    while True: __import__('time').sleep(1)\n")
    scripts = {
        "writes": f"{EMPTY_LIST}; echo x > '{world.repo}/escaped'",
        "reads": f"{EMPTY_LIST}; cat '{private}'",
        "hangs": "python3 -c 'import app; getattr(app, \"wait\", int)()'",
    }
    result, proofs = prove(world, scripts)
    assert outcomes(proofs) == {"writes": "fails_both", "reads": "fails_both", "hangs": "regression"}
    assert not world.path("escaped").exists()
    assert "for my eyes only" not in f"{result}{world.sent}"
    assert proofs["hangs"]["new"]["exit_code"] is None
    eventually(lambda: not world.processes())


def test_a_review_that_is_killed_in_mid_proof_resumes_in_a_clean_workspace(world):
    gate = world.write("~/shared/closed", "")
    script = f"test ! -e begun || exit 0; touch begun; while test -e '{gate}'; do sleep 0.1; done; {EMPTY_LIST}"
    world.script(review(finding(repro=script)))
    job = world.review("--background", "--add-dir", gate.parent).job
    eventually(lambda: list(world.pool.glob("*/trial-new-*/files/**/begun")))
    world.worker(job).kill()
    eventually(lambda: not world.processes())
    gate.unlink()
    run = world.jobs("resume", job)
    assert run.result["findings"][0]["proof"]["outcome"] == "regression"
    assert len(world.requests) == 1


def test_an_editable_install_and_its_bytecode_lead_each_side_to_its_own_code(empty_world):
    world = empty_world
    world.commit({"src/shop.py": "price = 1\n", ".gitignore": "__pycache__/\n"})
    virtualenv = world.home / "env"
    assert world.run(sys.executable, "-m", "venv", "--without-pip", virtualenv).code == 0
    (next(virtualenv.glob("lib/*/site-packages")) / "shop.pth").write_text(f"{world.repo}/src\n")
    world.env |= {"VIRTUAL_ENV": str(virtualenv), "PATH": f"{virtualenv}/bin:{world.env['PATH']}"}
    # Bytecode of this kind is used whatever the source says.
    assert world.run("python", "-m", "compileall", "--invalidation-mode", "unchecked-hash", "src").code == 0
    world.write("src/shop.py", "price = 2\n")
    script = "python -c 'import shop; assert shop.price == 1'"
    _, proofs = prove(world, {"price": script}, file="src/shop.py", quote="price = 2")
    assert outcomes(proofs) == {"price": "regression"}


@pytest.mark.parametrize("scope", ["--staged", "--commit=HEAD"])
def test_the_sides_are_those_of_the_change_and_not_of_the_checkout(world, scope):
    world.git("add", "app.py")
    if scope != "--staged":
        world.commit()
    world.write("app.py", f"{BEFORE}# mended since\n")
    world.write("later.py", "")
    _, proofs = prove(world, {"empty": f"test ! -e later.py && {EMPTY_LIST}"}, scope)
    assert outcomes(proofs) == {"empty": "regression"}


def test_each_side_has_its_own_version_of_a_submodule(world):
    library = world.home / "library"
    world.git("checkout", "app.py")
    world.git("clone", "-q", world.repo, library)
    world.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library, "lib")
    world.commit()
    world.write("lib/app.py", AFTER)
    world.write("lib/added.py", "x = 1\n")
    world.git("add", "-A", cwd=world.path("lib"))
    world.git("commit", "-qm", "Break", cwd=world.path("lib"))
    _, proofs = prove(world, {"empty": f"cd lib; ls; {EMPTY_LIST}"}, file="lib/app.py")
    assert outcomes(proofs) == {"empty": "regression"}
    assert "added.py" not in proofs["empty"]["old"]["output"]
    assert "added.py" in proofs["empty"]["new"]["output"]


def test_a_partial_clone_gets_the_old_files_that_it_lacks(world):
    world.commit({"data.txt": "old\n", "app.py": BEFORE})
    world.commit({"app.py": AFTER})
    world.commit({"data.txt": "new\n"})
    world.git("config", "uploadpack.allowFilter", "true")
    clone = world.home / "clone"
    world.git("clone", "-q", "--filter=blob:none", world.repo.as_uri(), clone)
    world.repo = clone
    _, proofs = prove(world, {"empty": f"cat data.txt; {EMPTY_LIST}"}, "--commit", "HEAD~1")
    assert outcomes(proofs) == {"empty": "regression"}
    assert proofs["empty"]["old"]["output"] == "old"


def test_a_pass_whose_script_had_no_workspace_is_not_reused(world):
    script = "python3 -c 'from app import average; assert average([]) == 0'"
    reply = review(finding(severity="low", repro=script))
    world.script(reply)
    world.pool.parent.mkdir(exist_ok=True, mode=0o700)
    world.pool.write_text("in the way")
    first = world.review()
    world.pool.unlink()
    assert first.result["findings"][0]["proof"]["reason"].startswith("no workspace could be made")
    world.script(reply)
    assert world.review().result["findings"][0]["proof"]["outcome"] == "regression"
