"""`python -m bench [WORD]` runs the benchmarks whose name holds WORD, and fails if one is past its limit."""

import sys

from bench import board, builds, dashboard, hooks, proofs, research, reviews, work, workspaces

TOPICS = (reviews, proofs, builds, workspaces, work, board, dashboard, hooks, research)

missed = False
for benchmark in (one for topic in TOPICS for one in topic.BENCHMARKS):
    if "".join(sys.argv[1:]) in benchmark.__name__:
        for figure in benchmark():
            over = figure.value > figure.limit
            missed |= over
            limit = f"{'OVER' if over else 'limit'} {figure.limit:g}"
            print(f"{figure.name:<48}{figure.value:7.2f}  {limit:<10} {figure.detail}")
sys.exit(missed)
