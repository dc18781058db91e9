"""Asks jev through its SDK, and rejects the missing answers and impossible numbers that the SDK accepts."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct

from copair.base.environment import is_switched_off
from copair.base.errors import Refused
from copair.base.secrets import mask
from copair.base.text import one_line, read_text

# Its limit is near 32,000 tokens. A token is seldom shorter than three bytes.
MAX_REQUEST_BYTES = 84_000
MAX_KEY_FILE_BYTES = 10_000
OPTIONS = {"yes_no": range(1), "choice": range(2, 256), "score": range(2, 11)}


class Question(Struct, frozen=True):
    kind: Literal["yes_no", "choice", "score"]
    text: str
    options: list[str] = []
    """A choice's labels, or a score's levels from low to high."""


class JudgeAnswer(Struct, frozen=True):
    question: Question
    yes: float | None = None
    choice: str | None = None
    score: float | None = None
    confidence: float | None = None
    probabilities: dict[str, float] = {}


class Judgement(Struct, frozen=True):
    answers: list[JudgeAnswer] = []
    model: str | None = None
    problem: str | None = None
    """Why some or all of the questions have no answer."""


def why_unavailable() -> str | None:
    if is_switched_off("jev"):
        return "it is switched off by COPAIR_JEV"
    try:
        return None if _key() else "it has no key; set COPAIR_JEV_KEY_FILE or TYPESAFE_API_KEY"
    except OSError as error:
        return f"the file that COPAIR_JEV_KEY_FILE names cannot be read ({error.strerror})"
    except Refused as refusal:
        return f"its key file {refusal.message.rstrip('.')}"
    except RuntimeError:
        return "COPAIR_JEV_KEY_FILE names a home folder that does not exist"


def is_well_formed(question: Question) -> bool:
    distinct = len(set(question.options)) == len(question.options)
    return bool(question.text.strip()) and distinct and len(question.options) in OPTIONS[question.kind]


def fits(state: dict[str, object], questions: list[Question]) -> bool:
    """Return whether each question fits in a request, on its own if need be."""
    return all(_size(state) + _size([one.text, one.options]) <= MAX_REQUEST_BYTES for one in questions)


def ask(state: dict[str, object], questions: list[Question]) -> Judgement:
    if problem := why_unavailable():
        return Judgement(problem=problem)
    if not fits(state, questions):
        return Judgement(problem="its input was too long")
    answers = []
    model = None
    key = _key()
    try:
        import typesafe_sdk as sdk

        masked = json.loads(mask(json.dumps(state), [key]))
        with sdk.TypeSafeClient(api_key=key, compression=False) as client:
            for batch in _batches(state, questions):
                named = {f"q{number}": question for number, question in enumerate(batch, 1)}
                response = client.system_one(masked, {name: _for_sdk(sdk, one, key) for name, one in named.items()})
                model = response.model
                answers += [
                    answer for name, one in named.items() if (answer := _valid(one, response.answers.get(name)))
                ]
    except Exception as error:  # whatever is wrong with it, the job goes on
        return Judgement(answers, model, f"it failed: {one_line(mask(str(error) or repr(error), [key]), 300)}")
    missing = len(questions) - len(answers)
    return Judgement(answers, model, f"{missing} of its answers were missing or impossible" if missing else None)


def _key() -> str:
    if file := os.environ.get("COPAIR_JEV_KEY_FILE"):
        return read_text(Path(file).expanduser(), MAX_KEY_FILE_BYTES).strip()
    return os.environ.get("TYPESAFE_API_KEY", "").strip()


def _size(value: object) -> int:
    return len(json.dumps(value, ensure_ascii=False).encode())


def _batches(state: dict[str, object], questions: list[Question]) -> Iterator[list[Question]]:
    batch: list[Question] = []
    for question in questions:
        if batch and _size([state, [(one.text, one.options) for one in (*batch, question)]]) > MAX_REQUEST_BYTES:
            yield batch
            batch = []
        batch.append(question)
    if batch:
        yield batch


def _for_sdk(sdk: Any, question: Question, key: str) -> Any:
    text, options = mask(question.text, [key]), [mask(option, [key]) for option in question.options]
    if question.kind == "yes_no":
        return sdk.Noul(instructions=text)
    if question.kind == "choice":
        return sdk.Choice(instructions=text, criteria=dict.fromkeys(options))
    return sdk.Score(instructions=text, criteria=options)


def _valid(question: Question, given: Any) -> JudgeAnswer | None:
    if getattr(given, "type", None) != question.kind.replace("yes_no", "noul"):
        return None
    if question.kind == "yes_no":
        return JudgeAnswer(question, yes=given.noul) if 0 <= given.noul <= 1 else None
    options = question.options
    labels: dict[Any, str] = (
        dict(zip(options, options, strict=True)) if question.kind == "choice" else dict(enumerate(options))
    )
    shares = given.probabilities
    if not (shares.keys() <= labels.keys() and all(0 <= share <= 1 for share in (given.confidence, *shares.values()))):
        return None
    if abs(sum(shares.values()) - 1) > 0.05 + 0.005 * len(options):  # each may have been rounded
        return None
    spread = {"confidence": given.confidence, "probabilities": {labels[name]: share for name, share in shares.items()}}
    if question.kind == "choice":
        return JudgeAnswer(question, choice=given.choice, **spread) if given.choice in options else None
    return JudgeAnswer(question, score=given.score, **spread) if 0 <= given.score <= len(options) - 1 else None
