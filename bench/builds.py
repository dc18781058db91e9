"""What a build's later rounds cost."""

from bench.measure import Figure
from tests.pair import BUG, BUGGY, build, pair, rule, turns_of, work
from tests.world import BEFORE, new_world, review


def second_review_prompt():
    with new_world() as world:
        world.commit({"app.py": BEFORE})
        source = world.write("~/data/big.py", BUGGY + "".join(f"row_{i:05} = '{i:035}'\n" for i in range(2000)))
        fix = work("sed -i 's/len(values)/max(len(values), 1)/' app.py", F1="fixed")
        world.script(pair([work(f"cp '{source}' app.py"), fix], [review(BUG), rule(F1="confirm")]))
        assert build(world, "--add-dir", source.parent).result["outcome"] == "converged"
        first, second = (len(request.prompt.encode()) for request in turns_of(world, "reviewer"))
        yield Figure(
            "second review prompt / first, 100 KB change", second / first, 0.1, f"{second:,} against {first:,} bytes"
        )


BENCHMARKS = (second_review_prompt,)
