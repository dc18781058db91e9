"""`copair plan` and `copair build`: one agent writes, the other reviews, and a person approves.

Start at workflow.py, which runs planner.py, then rounds.py, then approval.py. In a round, implementer.py or manual/
writes and assessment.py judges; both work on state.py. ledger.py tracks the findings, and stop_reasons.py decides how
the rounds end.
"""
