"""What it costs to prove findings."""

import shutil
from functools import partial

from bench.measure import ratio_of_medians, seconds
from bench.reviews import review_one_line
from tests.world import BEFORE, finding, new_world, review

ROUNDS = 7


def proving_findings():
    """A review with scripts, less the same review without them. The first round warms the pool."""
    with new_world() as world:
        world.commit({"app.py": BEFORE, "check": "! grep -q limit app.py\n", ".gitignore": "node_modules/\n"})
        for i in range(10_000):
            world.write(f"node_modules/p{i // 40}/d{i // 10 % 4}/m{i}.js", f"exports.value = {i};\n" * (20 + i % 400))

        def review_with(scripts):
            findings = [
                finding(title=f"Fault {line}", line_start=line, line_end=line, quote=quote, repro=script)
                for line, (quote, script) in enumerate(zip([*BEFORE.splitlines(), "limit"], scripts, strict=True), 1)
            ]
            world.script(review(*findings))
            run = review_one_line(world, "--json", "--fresh", "--by", "claude")
            proofs = [found["proof"] and found["proof"]["outcome"] for found in run.result["findings"]]
            assert proofs == [script and "regression" for script in scripts]
            return run

        proved = partial(review_with, [f"sh check {number}" for number in range(5)])
        unproved = partial(review_with, [None] * 5)
        copy = partial(world.run, "cp", "-a", world.repo, world.root / "copy")
        times = []
        for _ in range(ROUNDS + 1):
            shutil.rmtree(world.root / "copy", ignore_errors=True)
            times.append((seconds(proved, code=3) - seconds(unproved, code=3), seconds(copy)))
        yield ratio_of_medians("proving 5 findings / cp -a, 10,000 files", 4, times[1:])


BENCHMARKS = (proving_findings,)
