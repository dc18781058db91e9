"""`python -m tests.stored` keeps what this version stores, for every later one to open. Run it once for a release."""

from copair import __version__
from copair.testing import Reply, Say
from tests.night import night
from tests.pair import BUG, BUGGY, GUARDED, pair, rule, work
from tests.sites import new_site
from tests.stored.archive import pack
from tests.workflows.research.helpers import researcher
from tests.workflows.roast.helpers import conclusion, framing
from tests.world import AFTER, BEFORE, finding, new_world, review

LAW = "---\nmax_iterations: 7\nareas: maths\n---\nWork through the board.\n"
PROVED = finding(repro='python3 -c "import app; app.average([])"')
MINOR = finding(
    severity="low", title="A needless name", quote="total = sum(values)", line_start=2, line_end=2, scenario="Longer."
)


def do(world, *args):
    run = world.copair(*args, "--json", CLAUDE_CODE_SESSION_ID="owner", CLAUDECODE="1")
    assert run.code in (0, 3, 4), run.err
    return run


with new_world() as world, new_site() as site:
    world.env |= site.environment()
    world.commit({"app.py": BEFORE, ".claude/maths-loop.local.md": LAW})
    do(world, "todo", "init")
    do(world, "todo", "add", "Simplify average", "--id", "T-1", "--area", "maths", "--points", "2", "--phase", "one")
    do(world, "todo", "add", "Écrire la doc", "--id", "T-2", "--parent", "T-1", "--why", "Two\nlines.")
    do(world, "todo", "add", "Choose a licence", "--id", "T-3", "--severity", "low")
    do(world, "todo", "move", "T-3", "done", "--evidence", "MIT", "--note", "Agreed.")
    do(world, "todo", "tested", "T-3", "--evidence", "Read it.")

    world.write("app.py", AFTER)
    world.script(review(PROVED, MINOR))
    reviewed = do(world, "review").job
    world.script(Reply({"answer": "It is called from main().", "withdrawn": []}))
    do(world, "reply", reviewed, "How could F1 happen?")
    do(world, "dismiss", reviewed, "F2", "--reason", "It reads better.")
    do(world, "todo", "add", "--from-job", reviewed, "--parent-task", "T-3")
    world.write("app.py", BEFORE)
    world.script(Say("It returns 0."))
    asked = do(world, "ask", "What of an empty list?", "--thread", "average").job
    world.script(
        pair([work({"app.py": BUGGY}), work({"app.py": GUARDED}, F1="fixed")], [review(BUG), rule(F1="confirm")])
    )
    built = do(world, "build", "--task", "T-1", "--check", "grep -q def app.py").job
    world.script(pair())
    manual = do(world, "build", "Write notes", "--implementer", "manual", "--no-plan", "--scope", "NOTES.md").job
    planned = do(world, "plan", "Document average").job
    do(world, "approve", planned)
    world.write("copair.toml", '[checks]\ncommands = ["grep -q def app.py"]\n')
    do(world, "config", "trust")
    do(world, "todo", "add", "Task night", "--id", "T-9", "--area", "night")
    world.script(night())
    worked = do(world, "work", "--area", "night", "--no-plan").job
    world.script(framing(), conclusion(finding()))
    world.write("app.py", AFTER)
    roasted = do(world, "roast", "app.py", "--ask", "Is it safe?").job
    world.write("app.py", BEFORE)
    world.script(researcher(site))
    researched = do(world, "research", "Does it work?", "--go", "--depth", "quick").job
    do(world, "loop", "start", "maths")
    do(world, "guard", "on")

    questions = [
        *(f"jobs show {job}" for job in (reviewed, asked, built, manual, planned, worked, roasted, researched)),
        f"jobs show {built} --round 1",
        *("jobs list", "threads", "usage --days 99999", "loop status", "guard status", "dismiss --list"),
        *("todo list", "todo phase", "todo show T-3 --history"),
    ]
    pack(world, __version__, {question: do(world, *question.split()).json for question in questions})
