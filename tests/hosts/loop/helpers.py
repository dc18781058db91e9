"""Helpers that write a law, start its loop and ask for its status."""

LAW = ".claude/work-loop.local.md"
PROMISE = "<promise>DONE: all green</promise>"
OWNER = {"CLAUDE_CODE_SESSION_ID": "owner"}


def law(world, front="", text="THE_LAW", name=LAW):
    return world.write(name, f"---\ncompletion_promise: DONE: all green\n{front}\n---\n{text}\n")


def start(world, *args, **env):
    return world.copair("loop", "start", *args, **(env or OWNER))


def status(world, name="work"):
    return world.copair("loop", "status", name, "--json").json[0]


def finishes(world, **event):
    return "is finished" in world.hook(last_assistant_message=PROMISE, **event).get("systemMessage", "")
