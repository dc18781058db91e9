"""Generators of awkward text, for the property tests of everything that parses some."""

import time
from contextlib import contextmanager

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

FEWER_EXAMPLES = settings(max_examples=settings().max_examples // 2, suppress_health_check=[HealthCheck.too_slow])
LINES = st.lists(st.text("ab \t", max_size=4), max_size=40)
SHORT_SCRAPS = [*"\n\r \t", "---", "...", *"#:-\"'[]|", "<!--", "-->", *"\0\x85\u2028"]
SCRAPS = [*SHORT_SCRAPS, "areas:", "max_iterations: ", "9" * 5000, "²", "😀" * 3000]
_UNITS = ["\n", " ", "<!--", "## P1\n", "```\n", "a_", "[1]", "- '", "(", "1 ", "SELECT "]
REPETITIVE_TEXTS = [unit * (80_000 // len(unit)) for unit in _UNITS]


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
def mutated(draw, text, scraps=SCRAPS):
    """Damage text in up to four places, by deleting a few characters or inserting a scrap."""
    for _ in range(draw(st.integers(1, 4))):
        at = draw(st.integers(0, len(text)))
        text = text[:at] + draw(st.sampled_from(["", *scraps])) + text[at + draw(st.integers(0, 5)) :]
    return text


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


@contextmanager
def within_cpu_seconds(limit):
    started = time.process_time()
    yield
    assert time.process_time() - started < limit
