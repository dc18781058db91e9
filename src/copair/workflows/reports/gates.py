"""The commands that answer a gate's question."""

from copair.jobs.folder import Gate


def commands_for(job_id: str, gate: Gate) -> list[str]:
    approve = f"copair approve {job_id} --gate {gate.id}"
    reply = f"copair reply {job_id} --gate {gate.id}"
    commands = []
    if gate.shortfall:
        commands.append(" ".join(["copair jobs resume", job_id, *gate.shortfall.options]))
    if gate.takes_approval:
        commands.append(f"{approve} --as-is" if gate.objection else approve)
    if gate.takes_tolerate:
        commands.append(f"{approve} --tolerate")
    if gate.takes_edits:
        commands.append(reply)
    elif gate.takes_reply:
        commands.append(f'{reply} "what to change"')
    if gate.takes_rounds and gate.objection:
        commands.append(f"copair jobs resume {job_id} --rounds 2")
    commands.append(f"copair jobs cancel {job_id}")
    return commands
