"""`copair plan` and `copair build`: one agent writes, the other reviews, and a person approves.

Start at workflow.py, which runs planner.py, then rounds.py, then approval.py. ledger.py tracks the findings, and
stop_reasons.py decides how the rounds end.
"""
