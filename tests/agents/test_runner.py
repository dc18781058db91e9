"""Faults that the real CLIs cannot be made to show, from a fake `codex`."""

import json

import psutil
import pytest

from tests.world import eventually, review

PRELUDE = f"""
import json, os, re, signal, socket, subprocess, sys, time
if sys.argv[1] == "--version":
    sys.exit(print("1.0.0"))
if sys.argv[1] != "exec":
    sys.exit(1)
def emit(kind, **fields):
    print(json.dumps({{"type": kind, **fields}}), flush=True)
def answer(text={json.dumps(review().value)!r}):
    emit("item.completed", item={{"id": "1", "type": "agent_message", "text": text}})
    emit("turn.completed", usage={{"input_tokens": 1, "output_tokens": 1}})
server = socket.socket(socket.AF_UNIX)
server.connect(re.search(r'relay.py","(.*?)"', " ".join(sys.argv))[1])
server.sendall(b'{{"id": 1, "method": "tools/list"}}\\n')
server.recv(1 << 16)
server.sendall(b"goodbye\\n")
emit("thread.started", thread_id="00000000-0000-0000-0000-000000000001")
"""
GRANDCHILD = """
signal.signal(signal.SIGTERM, signal.SIG_IGN)
script = 'sleep 300 & echo $! > "$0.tmp"; mv "$0.tmp" "$0"'
subprocess.run(["sh", "-c", script, os.environ["HOME"] + "/pid"], env={}, start_new_session=True)
signal.signal(signal.SIGTERM, signal.SIG_DFL)
"""


def fake(world, body):
    world.program("codex", PRELUDE + body)


def test_a_cli_that_answers_and_does_not_exit_is_stopped(world):
    fake(world, "answer()\ntime.sleep(300)")
    assert world.review().code == 0
    eventually(lambda: not world.processes())


@pytest.mark.parametrize("body", ["", "answer('')", "emit('turn.completed')"])
def test_exit_0_without_an_answer_has_no_verdict(world, body):
    fake(world, body)
    run = world.review()
    assert (run.code, run.json["state"], run.json["result"]) == (1, "failed", None)


def test_noise_in_the_stream_is_kept_and_does_no_harm(world):
    noise = r"b'plain \x1b[31mtext\n[1]\n{\xff}\n' + b'x' * 3_000_000 + b'\n'"
    fake(world, f"sys.stdout.buffer.write({noise})\nemit('novel.event')\nanswer()")
    run = world.review()
    stream = next(world.job_folder(run.job).rglob("stream.jsonl")).read_bytes()
    assert run.code == 0
    assert b"\x1b[31mtext\n[1]\n{\xff}\n" + b"x" * 3_000_000 in stream
    assert "\x1b" not in world.copair("jobs", "log").out


@pytest.mark.parametrize(
    "flood", ["sys.stdout.write('x' * 1_000_000)", "print('y')", "sys.stderr.write('x' * 1_000_000); time.sleep(0.002)"]
)
def test_endless_output_ends_the_turn(world, flood):
    fake(world, f"while True: {flood}")
    assert " over 50 MB" in world.review().error["message"]


def test_the_error_in_the_events_beats_the_banner_on_stderr(world):
    fake(world, "print('Welcome!', file=sys.stderr)\nemit('error', message='the real cause')\nsys.exit(1)")
    message = world.review().error["message"]
    assert "the real cause" in message
    assert "Welcome" not in message


@pytest.mark.parametrize(("ending", "state"), [("finish", "done"), ("cancel", "cancelled"), ("timeout", "failed")])
def test_an_orphan_that_ignores_sigterm_is_gone(world, ending, state):
    fake(world, GRANDCHILD + ("answer()" if ending == "finish" else "time.sleep(300)"))
    job = world.review("--background", "--timeout", "3" if ending == "timeout" else "100").job
    eventually(world.path("~/pid").exists)
    if ending == "cancel":
        world.jobs("cancel", job)
    assert world.jobs("wait", job).json["state"] == state
    assert not psutil.pid_exists(int(world.path("~/pid").read_text()))


def test_an_agent_gets_the_job_and_nothing_of_the_hosts_session(world):
    fake(world, "json.dump(dict(os.environ), open(os.environ['HOME'] + '/env', 'w'))\nanswer()")
    session = {"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": "s", "CODEX_THREAD_ID": "t", "GIT_INDEX_FILE": "i"}
    run = world.review(**session)
    seen = json.loads(world.path("~/env").read_text())
    assert seen["COPAIR_JOB"] == run.job
    assert not set(session) & set(seen)
    assert world.review(COPAIR_JOB=run.job).code == 2


@pytest.mark.parametrize("worker_too", [False, True])
def test_a_supervisor_that_is_killed_leaves_no_orphan(world, worker_too):
    fake(world, GRANDCHILD.replace("env={}, ", "") + "time.sleep(300)")
    job = world.review("--background").job
    eventually(world.path("~/pid").exists)
    worker = world.worker(job)
    worker.suspend()
    for supervisor in worker.children():
        supervisor.kill()
    if worker_too:
        worker.kill()
        world.jobs("cancel", job)
    else:
        worker.resume()
    eventually(lambda: not world.processes(), seconds=15)
