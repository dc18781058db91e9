"""A gate's question, and the commands that answer it."""

from copair.base.text import printable
from copair.jobs.folder import Gate
from copair.workflows.reports import gates


def print_gate(job_id: str, gate: Gate) -> None:
    question = gate.question
    if gate.objection:
        question = f"{gate.objection} {question}"
    print(printable("\n  ".join([question, *gates.commands_for(job_id, gate)])), flush=True)
