"""A day's work in each of copair's ways. Each sets the scene, works while the faults strike, and checks the result."""

from tests.chaos.scenarios import boards, loops, research, reviews, runs, workspaces, writing

ON_POSTGRES = {"postgres_boards": boards.boards, "postgres_nights": runs.nights}
SCENARIOS = {
    "reviews": reviews.reviews,
    "proofs": reviews.proofs,
    "crowd": reviews.crowd,
    "delegation": writing.delegation,
    "builds": writing.builds,
    "failures": writing.failures,
    "nights": runs.nights,
    "long_night": runs.long_night,
    "boards": boards.boards,
    "loops": loops.loops,
    "research": research.research,
    "workspaces": workspaces.workspaces,
    **ON_POSTGRES,
}
