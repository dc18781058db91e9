"""`python -m bench [WORD]` runs the benchmarks whose name holds WORD, and fails if one is past its limit."""

import sys

from bench import reviews

missed = False
for benchmark in reviews.BENCHMARKS:
    if "".join(sys.argv[1:]) in benchmark.__name__:
        for figure in benchmark():
            missed |= (over := figure.value > figure.limit)
            print(
                f"{figure.name:<48}{figure.value:7.2f}  {'OVER' if over else 'limit'} {figure.limit:<5g} {figure.detail}"
            )
sys.exit(missed)
