"""What an agent prints, records and replies, damaged in every way that we can think of."""

import json
import os
import re
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from unittest.mock import patch

import msgspec
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from copair.agents import replies, transcripts
from copair.agents.codex import rollout
from copair.agents.stream import read_line, require_answer
from copair.agents.turn import Fence, ModelChoice, Transcript, Turn
from copair.base.errors import Failure
from copair.base.project import find_project
from copair.base.secrets import mask
from copair.config.model import ExtraPermissions
from copair.git.store import Store
from copair.workflows.review.duplicates import merged
from copair.workflows.review.evidence import Evidence, Touched, verify
from copair.workflows.review.findings import Claim
from copair.workflows.review.model import ReviewReply
from tests.world import AFTER, BEFORE, finding, new_world, review

FOLDER = Path(__file__).parents[1]
THREAD = "01a2cbe9-cf2f-7c72-a92e-dac0c62c4a21"
REMARK, ANSWER = review(summary="I will look.").value, review(finding()).value


def item(stage, kind, **fields):
    return {"type": f"item.{stage}", "item": {"id": "item_0", "type": kind, **fields}}


def message(role, block, **fields):
    return {"type": role, "message": {"role": role, "content": [block]}, **fields}


COMMAND = {"server": "copair", "tool": "run", "arguments": {"command": "cat world.py"}, "error": None}
COUNTS = {"input_tokens": 300, "cached_input_tokens": 120, "output_tokens": 30}
START = {"session_id": THREAD, "cwd": str(FOLDER), "model": "opus", "apiKeySource": "none"}
RESULT = {
    "type": "result",
    "subtype": "success",
    "is_error": False,
    "result": json.dumps(ANSWER),
    "total_cost_usd": 0.006,
    "modelUsage": {"opus": {"inputTokens": 1000, "cacheReadInputTokens": 0, "outputTokens": 100}},
    "permission_denials": [{"tool_name": "Bash", "tool_input": {"command": "ls"}}],
}
LIMIT = "You\u2019ve hit your usage limit. Try again at Jan 3rd, 2027 11:47 AM."
# Trimmed from what the real CLIs print. Each ends in its event of success.
SUCCESSES = {
    "codex": [
        {"type": "thread.started", "thread_id": THREAD},
        item("completed", "agent_message", text=json.dumps(REMARK)),
        item("started", "mcp_tool_call", **COMMAND),
        item("completed", "mcp_tool_call", **COMMAND),
        {"type": "error", "message": "Reconnecting... 1/5"},
        item("completed", "web_search", query="q"),
        item("completed", "agent_message", text=json.dumps(REMARK), phase="commentary"),
        item("completed", "agent_message", text=json.dumps(ANSWER), phase="final_answer"),
        {"type": "turn.completed", "usage": COUNTS},
    ],
    "claude": [
        {"type": "system", "subtype": "init", "tools": ["Read", "Grep", "Glob", "StructuredOutput"], **START},
        {"type": "system", "subtype": "api_retry", "error_status": 500, "error": "server_error"},
        message("assistant", {"type": "tool_use", "id": "t", "name": "Read", "input": {"file_path": "world.py"}}),
        message("user", {"type": "tool_result", "tool_use_id": "t", "content": "Permission denied", "is_error": True}),
        message("assistant", {"type": "tool_use", "id": "u", "name": "StructuredOutput", "input": REMARK}),
        RESULT,
    ],
}
FAILURES = {
    "codex": [{"type": "error", "message": LIMIT}, {"type": "turn.failed", "error": {"message": LIMIT}}],
    "claude": [
        {"type": "rate_limit_event", "rate_limit_info": {"status": "rejected", "resetsAt": 1798724755}},
        message("assistant", {"type": "text", "text": "You've hit your limit"}, error="rate_limit"),
        {**RESULT, "is_error": True, "terminal_reason": "api_error", "errors": ["limit"]},
    ],
}
CALL = 'text(await tools.exec_command({"cmd": "touch /x"}))'
RECORDED = [
    {"type": "session_meta", "payload": {"cwd": "/project"}},
    {"type": "event_msg", "payload": {"type": "task_started"}},
    {"type": "response_item", "payload": {"type": "custom_tool_call", "call_id": "c", "input": CALL}},
    {"type": "response_item", "payload": {"call_id": "c", "output": [{"text": "Read-only file system"}]}},
    {"type": "response_item", "payload": {"role": "assistant", "content": [{"type": "output_text", "text": "Done."}]}},
    message("assistant", {"type": "text", "text": "Done."}),
]

AGENTS = st.sampled_from(["claude", "codex"])
ODD_TEXT = st.sampled_from(
    ["", "\0", "\ud83d", "--help", "x" * 5000, "'", LIMIT.replace("11:47", "99:99"), CALL.replace("/x", "\\ud83d")]
)
# JSON text, since some of it is more than Python can build or write.
ODD_JSON = st.sampled_from(
    [
        *("null", "true", "0", "-1", "1.5", "1e300", "1e999", "NaN", "9" * 30, "9" * 400, "9" * 5000),
        *("[]", "{}", "[null]", "[[]]", '{"\\ud83d": {}}', *("[" * n + "]" * n for n in (900, 100_000))),
    ]
) | (ODD_TEXT | st.text("a/ é", max_size=3)).map(json.dumps)


def places(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from places(value[key], (*path, key))


def replaced(value, path, new):
    """Return a copy with `new` at `path`. None removes what is there."""
    if not path:
        return new
    copy = value.copy()
    copy[path[0]] = replaced(value[path[0]], path[1:], new)
    if new is None and len(path) == 1:
        del copy[path[0]]
    return copy


def encoded(events):
    return [json.dumps(event).encode() for event in events]


@st.composite
def damaged(draw, event):
    """Draw an event's line with one value replaced or missing, or cut short, or with a stray byte."""
    line, how = json.dumps(event).encode(), draw(st.integers(0, 5))
    if how < 4:
        changed = replaced(event, draw(st.sampled_from(list(places(event)))), "HOLE" if how else None)
        return json.dumps(changed).replace('"HOLE"', draw(ODD_JSON)).encode()
    at = draw(st.integers(0, len(line) - 1))
    return line[:at] if how == 4 else line[:at] + draw(st.sampled_from([b"\xff", b"\0", b'"', b"\\"])) + line[at:]


@st.composite
def some_damaged(draw, events, most=2):
    lines = encoded(events)
    for index in draw(st.sets(st.integers(0, len(events) - 1), min_size=1, max_size=most)):
        lines[index] = draw(damaged(events[index]))
    return lines


Stored = msgspec.defstruct("Stored", [pair for pair in Transcript.__annotations__.items() if pair[0] != "failure"])


def new_turn(agent):
    return Turn(
        ModelChoice(agent, "opus", "high"), Fence("read", FOLDER, [], ExtraPermissions()), "", {"type": "object"}
    )


def answer_of(agent, lines):
    """Return the answer, or None if the turn fails. Either way, the transcript must be fit for a job's records."""
    turn, transcript = new_turn(agent), Transcript()
    try:
        for line in lines:
            read_line(line, turn, transcript)
        require_answer(turn, transcript, "", 0)
    except Failure as failure:
        transcript.answer = ""
        assert failure.message.encode()
        assert datetime.fromtimestamp(failure.resets_at or 0)
    transcript.failure = None
    assert msgspec.json.decode(msgspec.json.encode(transcript), type=Stored)
    return transcript.answer or None


def test_whole_streams_give_their_answer_or_their_failure(agent):
    assert json.loads(answer_of(agent, encoded(SUCCESSES[agent]))) == ANSWER
    assert answer_of(agent, encoded([*SUCCESSES[agent][:-1], *FAILURES[agent]])) is None
    assert answer_of(agent, encoded(SUCCESSES[agent][1:])) is None


@pytest.mark.slow
@given(AGENTS, st.data())
def test_a_damaged_stream_never_gives_an_earlier_remark_as_its_answer(agent, data):
    assert answer_of(agent, data.draw(some_damaged(SUCCESSES[agent], most=1))) != json.dumps(REMARK)


@pytest.mark.slow
@given(AGENTS, st.data())
def test_a_stream_without_its_event_of_success_gives_no_answer(agent, data):
    start, *events, _ = SUCCESSES[agent]
    ending = data.draw(some_damaged(FAILURES[agent]))
    before, after = (data.draw(st.lists(st.sampled_from(events), max_size=4)) for _ in range(2))
    assert answer_of(agent, [*encoded([start, *before]), *ending, *encoded(after)]) is None


@pytest.mark.parametrize("kept", [slice(0, 4), slice(0, 7)])
def test_a_remark_of_codexs_is_no_answer_when_none_follows(kept):
    assert answer_of("codex", encoded([*SUCCESSES["codex"][kept], SUCCESSES["codex"][-1]])) is None


def test_a_remark_does_not_stand_in_for_an_answer_that_was_cut():
    start, remark, *_, answer, end = encoded(SUCCESSES["codex"])
    assert answer_of("codex", [start, remark, answer[:-9], end]) is None


@pytest.fixture(scope="module")
def record(tmp_path_factory):
    home = tmp_path_factory.mktemp("codex")
    (file := home / f"sessions/2027/01/01/rollout-1-{THREAD}.jsonl").parent.mkdir(parents=True)
    with patch.dict(os.environ, CODEX_HOME=str(home)):
        yield file


@pytest.mark.slow
@given(some_damaged(RECORDED))
def test_a_damaged_line_in_a_hosts_record_costs_only_that_line(record, lines):
    record.write_bytes(b"\n".join(lines))
    intact = [line == whole for line, whole in zip(lines, encoded(RECORDED), strict=True)]
    folder, reply = rollout.session_folder(THREAD), transcripts.last_reply(str(record))
    assert msgspec.json.encode([reply, str(folder)])
    assert folder == Path("/project") or not intact[0]
    assert reply == "Done." or not intact[5]


@given(damaged(ANSWER), st.sampled_from(["{}", "```json\n{}\n```", "```\n{}\n```"]))
def test_a_reply_is_taken_as_it_was_written_or_not_at_all(line, around):
    text = line.decode(errors="replace")
    with suppress(Failure):
        reply = replies.parse(around.format(text), ReviewReply)
        assert without_nulls(msgspec.json.encode(reply)) == without_nulls(text)


def without_nulls(text):
    """Parse JSON so that an optional field that is left out equals one that is null."""
    return json.loads(text, object_hook=lambda fields: {key: item for key, item in fields.items() if item is not None})


PIECES = ["\n", "\r", "\x1b", "é", '"', "\\", " ", "=", ":", "@", "://", "key", "Bearer ", "Ab1Cd2Ef3Gh4" * 3]
PIECES += ["pm_", "k_live_", "sk-", "-----BEGIN PRIVATE KEY-----", "-----END", "Ab1+" * 10]


@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
@example("\npm_" + "Ab1" * 12)
@example("-----BEGIN PRIVATE KEY-----\x1b" + "Ab1+" * 10 + "-----END")
def test_masking_leaves_an_event_readable_and_a_file_its_lines(text):
    assert json.loads(mask(json.dumps({"text": text, "after": 1})))["after"] == 1
    assert mask(text).count("\n") == text.count("\n")


FILES = {"app.py": (BEFORE, AFTER), "same.py": ("é = 1\r\n\fx = 2\r\n",) * 2, ".env": ("TOKEN=1\n",) * 2}


@pytest.fixture(scope="module")
def change():
    with new_world() as world, patch.dict(os.environ, world.env, clear=True):
        base, tree = (world.commit({name: texts[side] for name, texts in FILES.items()}) for side in (0, 1))
        objects = (world.git("rev-parse", f"{commit}:app.py") for commit in (base, tree))
        touched = {"app.py": Touched("app.py", *objects, removed=[(2, 4)], added=[(2, 3)])}
        store = Store.create(find_project(world.repo), world.home / "store")
        assert store.environment  # made while the world's variables are in place
        yield store, Evidence(base, tree, touched, [], whole_files=False)


@st.composite
def claims(draw):
    name, side = draw(st.sampled_from(sorted(FILES))), draw(st.sampled_from(["old", "new"]))
    text = FILES[name][draw(st.integers(0, 1))]
    quote = text[draw(st.integers(0, len(text))) :][: draw(st.integers(1, 40))]
    odd_names = ["", ".", "/", "../{}", "/{}", "{}\r", "{}\n", "{}\0", "{}/", "x/../{}", ":{}", "{}^{{}}", "x" * 99_999]
    return Claim(
        **finding(
            file=draw(st.just("{}") | st.sampled_from(odd_names)).format(name),
            side=side,
            quote=draw(st.sampled_from([quote, quote.replace(" ", "\t "), quote + "x"])),
            line_start=draw(st.integers(-2, 6) | st.just(10**30)),
            line_end=draw(st.integers()),
            preexisting=draw(st.booleans()),
        )
    )


@pytest.mark.slow
@settings(max_examples=settings().max_examples // 4)
@given(st.lists(claims(), min_size=4, max_size=8))
@example([Claim(**finding(file=".env\r", quote="TOKEN"))])
def test_a_finding_is_verified_exactly_where_its_quote_is(change, claims):
    findings = verify(*change, claims, "codex", FOLDER)
    for claim, found in zip(claims, findings, strict=True):
        text = "" if found.file == ".env" else FILES.get(found.file, ("", ""))[claim.side == "new"]
        quote = "".join(claim.quote.split())
        wanted, tokens = (" ".join(re.findall(r"\w+|\S", one)) for one in (claim.quote, text))
        assert (found.status == "verified") == bool(re.search(r"\w", quote) and f" {wanted} " in f" {tokens} ")
        if found.status == "verified":
            assert quote in "".join("".join(text.split("\n")[found.line_start - 1 : found.line_end]).split())
            assert not (found.preexisting and found.file == "app.py" and found.line_end > 1)
    assert any(f.blocks("high") for f in merged(findings)) == any(f.blocks("high") for f in findings)
