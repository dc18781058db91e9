"""What people, pages and hosts write, mutated: front matter, rule files, promises, quotes and hook events."""

import html
import io
import json
import os
import re
import time
from pathlib import Path

import pytest
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

from copair.base.errors import Refused
from copair.hosts.hook import entry
from copair.hosts.loop import front_matter
from copair.hosts.loop import law as laws
from copair.hosts.loop.loops import LoopRecord
from copair.hosts.loop.rounds import MAX_PROMPT_BYTES, gives_promise, law_prompt
from copair.hosts.rules.amendments import with_rule
from copair.hosts.rules.markdown import headings_in
from copair.hosts.rules.rulesets import RuleSet, rules_in
from copair.web.download import Page
from copair.web.page_text import text_of
from copair.web.quotes import SUPERSCRIPT, context_of, plain
from copair.workflows.roast.prose import holds_code
from tests.hosts.loop_helpers import PROMISE, law, start

FEWER = settings(max_examples=settings().max_examples // 2, suppress_health_check=[HealthCheck.too_slow])
WORDS = st.lists(st.sampled_from(["DONE", "all:", "é", "50%", "a#b", "it's", "日本"]), min_size=1, max_size=4).map(
    " ".join
)
SCRAPS = [
    "\n",
    "\r",
    " ",
    "\t",
    "---",
    "...",
    "#",
    ":",
    "-",
    '"',
    "'",
    "[",
    "]",
    "|",
    "<!--",
    "-->",
    "\0",
    "\x85",
    "\u2028",
]
SCRAPS += ["areas:", "max_iterations: ", "9" * 5000, "²", "😀" * 3000]


@st.composite
def mutated(draw, text, scraps=SCRAPS):
    for _ in range(draw(st.integers(1, 4))):
        at = draw(st.integers(0, len(text)))
        text = text[:at] + draw(st.sampled_from(["", *scraps])) + text[at + draw(st.integers(0, 5)) :]
    return text


@pytest.fixture(scope="module")
def read_law(tmp_path_factory):
    path = tmp_path_factory.mktemp("laws") / "work-loop.local.md"

    def read(data):
        path.write_bytes(data)
        return laws.read(path)

    return read


@st.composite
def typed_laws(draw):
    """One meaning, in any of the ways in which it can be typed and saved."""

    def any_of(*choices):
        return draw(st.sampled_from(choices))

    promise, cap = draw(WORDS), draw(st.integers(0, laws.MAX_ITERATIONS))
    areas = draw(st.lists(st.sampled_from(["back", "ai", "é-1", "data lake"]), min_size=1, max_size=3))
    items = [any_of("{}", '"{}"', "'{}'").format(area) for area in areas]
    listing = any_of(", ".join(items), f"[{', '.join(items)}]", "".join(f"\n  - {item}" for item in items))
    entries = [
        "completion_promise: " + any_of("{}", '"{}"', "“{}”", ">\n  {}", "\n  {}", "{} # why").format(promise),
        any_of("max_iterations: {}", "max_iterations:{}", 'Max_Iterations : "{}"').format(cap),
        f"areas: {listing}",
        any_of("", "# note", "active: true", "other:\n  key: 1", "notes: |\n  areas: no\n  - x"),
    ]
    body = any_of("Work.", "# Law\n\n---\n\nareas: no\n\n---\nDéjà.")
    text = "\n".join([any_of("---", "\n--- "), *draw(st.permutations(entries)), "---", body])
    data = text.replace("\n", any_of("\n", "\r\n", "\r")).encode(any_of("utf-8", "utf-8-sig", "utf-16"))
    return data, (promise, cap, areas, body)


@given(typed_laws())
def test_a_law_means_the_same_however_it_is_typed(read_law, typed):
    found = read_law(typed[0])
    assert (found.promise, found.max_iterations, found.areas, found.text) == typed[1]


@given(mutated("---\ncompletion_promise: ALL DONE\nmax_iterations: 5\nareas: [a, b]\n---\nTHE LAW\n"))
def test_a_damaged_law_is_refused_in_brief_or_gives_a_prompt_that_no_host_cuts(read_law, text):
    try:
        found = read_law(text.encode())
        prompt = law_prompt(LoopRecord("work", found.path, "owner", 0), found, "")
    except Refused as refusal:
        assert len(refusal.message) < 600
    else:
        assert found.text in re.sub(r"\r\n?", "\n", text)
        assert "".join(text.split()).endswith("".join(found.text.split()))
        assert len(prompt.encode()) <= MAX_PROMPT_BYTES
        assert f"<promise>{found.promise or 'DONE'}</promise>" in prompt
        assert gives_promise(f"Done.\n<promise>{found.promise or 'DONE'}</promise>", found.promise or "DONE")


FENCES = ["```", "````", "~~~", "```py", "``` `x`", "~~~ `x`", "  ```", "```  "]
PROSE = ["text", "", "#no", "####### Seven", "``` `x`", "> ```", "> # Quoted", "<details>"]
HEADINGS = ["# One", "  ## Two"]
# Each opening fence, the lines that close it, and lines that only seem to.
CODE_BLOCKS = [
    ("```", ["```", "````", "  ```", "```  "], ["~~~", "```py", "    ```"]),
    ("  ```py", ["```"], ["``", "``` `x`"]),
    ("````", ["````"], ["```"]),
    ("~~~ `x`", ["~~~"], ["```", "~~~ `x`"]),
]


@st.composite
def documents(draw):
    """Build Markdown block by block, so that no parser is needed to know its headings and whether it ends in code."""
    lines, heading_lines = [], []
    for block in draw(st.lists(st.sampled_from([*PROSE, *HEADINGS, *CODE_BLOCKS]), max_size=10)):
        if block in HEADINGS:
            heading_lines.append(len(lines))
        if isinstance(block, str):
            lines.append(block)
            continue
        opening, closings, decoys = block
        lines += [opening, *draw(st.lists(st.sampled_from([*PROSE, *HEADINGS, *decoys]), max_size=3))]
        closing = draw(st.sampled_from([*closings, *closings, None]))
        if closing is None:
            return lines, heading_lines, True
        lines.append(closing)
    return lines, heading_lines, False


@given(documents(), st.sampled_from(["", "   ", "    ", "> ", "So: ", "`"]))
def test_a_promise_counts_only_as_a_paragraph_of_its_own(document, before):
    lines, _, is_in_code = document
    reply = "\n".join([*lines, "", f"{before}{PROMISE}"])
    assert gives_promise(reply, "DONE: all green") == (not is_in_code and before in ("", "   "))
    assert not gives_promise(f"{reply}\nBut not yet.", "DONE: all green")
    assert not gives_promise(reply, "DONE")


@given(documents(), st.sampled_from(["\n", "\r\n"]))
def test_every_heading_outside_code_is_found_at_its_offset(document, line_end):
    lines, heading_lines, _ = document
    text = line_end.join(lines)
    assert [text.count("\n", 0, heading.start) for heading in headings_in(text)] == heading_lines


RULE_LINES = ["## P1", "## P2: Two", "# P3", "### Part (P4)", "## Notes", "### More", "Text.", "", "- ```", *FENCES[:3]]


@given(st.lists(st.sampled_from(RULE_LINES), max_size=12), st.sampled_from(["", "## P1\n\nNew.", "# P1\n\n## Why"]))
def test_changing_one_rule_changes_no_other_and_loses_no_line(lines, new):
    text = "\n".join(lines)
    old = [rule.text for rule in rules_in(text) if rule.id == "P1"]
    assume(len(old) < 2)
    try:
        changed = with_rule(RuleSet(Path("own.md"), "project", text), "P1", new)
    except Refused:
        assert re.search(r"(?m)```|~~~|^# P|^###", f"{text}\n{new}")  # an even file is never refused
        return
    others = [(rule.id, rule.text) for rule in rules_in(text) if rule.id != "P1"]
    assert [(rule.id, rule.text) for rule in rules_in(changed) if rule.id != "P1"] == others
    assert [rule.text for rule in rules_in(changed) if rule.id == "P1"] == [new] * bool(new)
    assert sorted(" ".join([changed, *old]).split()) == sorted(f"{text} {new}".split())


TOKENS = ["not", "able", "unable", "office", "café", "it's", "well-known", "5", "15", "2.5", "1,500", "-5", "7%", "(a)"]
TOKENS += ["end.", '"so"', "AT&T", "a<b", "कम", "कमी"]
AS_PRINTED = {"'": "\u2019", "-k": "\u2011k", "ffi": "\ufb03", "é": "e\u0301", '"so"': "“so”", "-5": "\u22125"}


@st.composite
def pages(draw):
    """Words, and a page that prints them with its own typography, tags and spaces."""
    words, markup = draw(st.lists(st.sampled_from(TOKENS), min_size=1, max_size=8)), ""
    for word in words:
        for typed, printed in AS_PRINTED.items() if draw(st.booleans()) else ():
            word = word.replace(typed, printed)
        cut, inside = draw(st.integers(0, len(word))), draw(st.sampled_from(["", "<b></b>", "&shy;", "<!-- x -->"]))
        markup += html.escape(word[:cut]) + inside + html.escape(word[cut:])
        markup += draw(st.sampled_from([" ", "\n\t", "&nbsp;", "<br>", "</p><p>", " <script>able</script>"]))
    return words, plain(text_of(Page(f"<p>{markup}".encode(), "text/html", None)))


@FEWER
@given(pages(), st.data())
def test_any_run_of_a_pages_words_is_found(page, data):
    words, text = page
    first, cut, last = sorted(data.draw(st.integers(0, len(words) - 1)) for _ in range(3))
    assert context_of(text, " ".join(words[first : last + 1]))
    assert cut == last or context_of(text, " ".join([*words[first : cut + 1], "…", words[last]]))


@given(pages(), st.lists(st.sampled_from(TOKENS), min_size=1, max_size=2))
def test_words_that_the_page_lacks_are_not_found(page, quote):
    words, text = page
    assert (context_of(text, " ".join(quote)) is not None) == (f" {' '.join(quote)} " in f" {' '.join(words)} ")


@FEWER
@given(
    st.text(),
    mutated("It is 10² m… [1] (really).", [*SCRAPS[:19], "\\", "^", "<sup>", SUPERSCRIPT, "\u2064", "\ud800"]),
)
def test_a_quote_of_any_shape_is_found_in_itself(noise, quote):
    context_of(plain(noise), quote)
    assert context_of(plain(f"( {quote} )".replace(SUPERSCRIPT, "")), quote)


@pytest.mark.parametrize("unit", ["\n", " ", "<!--", "## P1\n", "```\n", "a_", "[1]", "- '", "(", "1 ", "SELECT "])
def test_no_text_takes_quadratic_time(unit):
    text, started = unit * (80_000 // len(unit)), time.process_time()
    front_matter.split(f"{text}---\nareas: {text}x\n---\n")
    rules_in(f"## {text}x\n{text}")
    gives_promise(f"{text}\n{PROMISE}", "DONE: all green")
    holds_code(text, [])
    context_of(plain(f"a.{text}"), "a. b ... 1 1 2")
    assert time.process_time() - started < 2


ODD = st.sampled_from([None, True, 0, 10**400, 1e308, "", "\ud83d", "\0", "x" * 5000, "/", [], {}])
JSON = st.recursive(ODD, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.just("command"), inner))
FIELDS = ["session_id", "cwd", "hook_event_name", "transcript_path", "last_assistant_message", "stop_hook_active"]
FIELDS += ["source", "background_tasks", "tool_input", "agent_id", "host", "of_a_later_version"]


def test_whatever_the_event_the_hook_answers_as_hosts_expect_and_the_loop_is_unharmed(world, monkeypatch):
    law(world, "max_iterations: 0")
    start(world)
    monkeypatch.chdir(world.repo)
    monkeypatch.setattr(
        os, "environ", world.env | {"COPAIR_LOOP_STALL_ROUNDS": "999999", "CLAUDE_CODE_STOP_HOOK_BLOCK_CAP": "?"}
    )
    valid = {"hook_event_name": "Stop", "session_id": "owner", "cwd": str(world.repo), "last_assistant_message": "Hm."}
    odd = st.dictionaries(st.sampled_from(FIELDS), JSON, min_size=1, max_size=2).map(lambda odd: valid | odd)
    scraps = ['"', "\\", "\xff", "\0", "[" * 100_000, "9" * 5000]
    cut = mutated(json.dumps(valid), scraps).map(lambda text: text.encode("latin-1"))

    @FEWER
    @given((odd | JSON).map(lambda event: json.dumps(event).encode()) | cut)
    def check(data):
        answer = entry.answer(["--host", "codex"], io.BytesIO(data)) or {}
        assert set(answer) <= {"decision", "reason", "systemMessage"}
        assert "has a bug" not in str(answer)
        assert all(len(text.encode()) <= MAX_PROMPT_BYTES for text in answer.values())
        if "decision" in answer:
            assert "THE_LAW" in answer["reason"]
            assert json.loads(data.decode(errors="replace"))["session_id"] == "owner"

    check()
    for harmless in ({"last_assistant_message": "cut \ud83d"}, {"background_tasks": []}, {"of_a_later_version": [[]]}):
        assert "decision" in entry.answer(["--host", "claude"], io.BytesIO(json.dumps(valid | harmless).encode()))
    with Path("/dev/zero").open("rb") as endless:
        assert "which is the limit" in entry.answer(["--host", "codex"], endless)["systemMessage"]
