"""Answers the questions about boards, which are the only ones that a relay can ask."""

from collections.abc import Callable, Sequence
from functools import partial

from copair.base.crashes import as_failure
from copair.board import mirror
from copair.board.model import FACETS, Fields, Task, TaskSearch
from copair.board.reader import SEARCH_GROUPS
from copair.dashboard import overview
from copair.dashboard.questions import NotFound, QueryParams, Questions
from copair.dashboard.sources import BoardSource, BoardView
from copair.dashboard.summaries import clipped, summaries

EXPORT_FORMAT = 1


def questions(sources: Sequence[BoardSource]) -> Questions:
    about_one: dict[str, Callable[[BoardView, QueryParams], Fields]] = {
        "about": _about,
        "overview": lambda view, params: overview.overview(view),
        "wall": lambda view, params: overview.wall(view),
        "tasks": _tasks,
        "task": _task,
        "changes": _changes,
        "rows": _rows,
    }
    return {
        "boards": lambda params: listing(sources),
        **{name: partial(_ask_one, sources, question) for name, question in about_one.items()},
        "export": lambda params: export(sources),
    }


def listing(sources: Sequence[BoardSource]) -> Fields:
    return {"boards": [{"id": source.id, "name": source.name} for source in sources], "jobs": False}


def export(sources: Sequence[BoardSource]) -> Fields:
    return {
        "format": EXPORT_FORMAT,
        "boards": [{"id": one.id, "name": one.name, **_export_one(one)} for one in sources],
    }


def _ask_one(
    sources: Sequence[BoardSource], question: Callable[[BoardView, QueryParams], Fields], params: QueryParams
) -> Fields:
    source = next((source for source in sources if params.board in ("", source.id)), None)
    if not source:
        raise NotFound("board", params.board)
    with source.view() as view:
        return question(view, params)


def _about(view: BoardView, params: QueryParams) -> Fields:
    facets = {facet: view.board.facet_counts(facet) for facet in FACETS}
    if blocked := view.board.count_matches(overview.BLOCKED):
        facets["status"]["blocked"] = blocked
    return {
        "kind": view.foreign.kind if view.foreign else "copair",
        "not_recorded": _not_recorded(view),
        "own_order": view.startable is not None,
        "watched_since": view.board.settings().get(mirror.SINCE) if view.foreign else None,
        "facets": facets,
    }


def _not_recorded(view: BoardView) -> list[str]:
    recorded = view.foreign.recorded if view.foreign else Task.__struct_fields__
    return [name for name in Task.__struct_fields__ if name not in (*recorded, "extra")]


def _tasks(view: BoardView, params: QueryParams) -> Fields:
    if params.group and params.group not in SEARCH_GROUPS:
        raise NotFound("group", params.group, list(SEARCH_GROUPS))
    facets = [(facet, value) for facet in FACETS if (value := getattr(params, facet))]
    wanted = TaskSearch(params.q, params.group, facets)
    picked = overview.pick(view).task
    return {
        "items": summaries(view, view.board.search(wanted, params.limit, params.offset)),
        "total": view.board.count_matches(wanted),
        "next": picked and picked.id,
    }


def _task(view: BoardView, params: QueryParams) -> Fields:
    if not (task := view.board.find(params.id)):
        raise NotFound("task", params.id)
    return {
        "task": task,
        "dependencies": summaries(view, view.board.find_all(task.dependencies)),
        "dependents": summaries(view, view.board.dependents(task.id)),
        "findings": summaries(view, view.board.children(task.id)),
    }


def _changes(view: BoardView, params: QueryParams) -> Fields:
    changes, total = view.board.changes(params.id, params.limit, params.offset)
    titles = view.board.titles([change.subject for change in changes if change.kind in ("task", "note")])
    return {"items": changes, "total": total, "titles": {name: clipped(title) for name, title in titles.items()}}


def _rows(view: BoardView, params: QueryParams) -> Fields:
    tables = view.foreign.tables if view.foreign else None
    sizes = view.board.table_sizes() if tables is None else {name: len(tables[name]) for name in tables}
    if params.table and params.table not in sizes:
        raise NotFound("table", params.table, list(sizes))
    table = params.table or next(iter(sizes), "")
    if tables is None:
        columns, rows = view.board.stored_rows(table, params.limit, params.offset)
    else:
        stored = tables.get(table, [])
        columns = list(stored[0]) if stored else []
        rows = [tuple(row.values()) for row in stored[params.offset : params.offset + params.limit]]
    return {"tables": sizes, "table": table, "columns": columns, "items": rows, "total": sizes.get(table, 0)}


def _export_one(source: BoardSource) -> Fields:
    """Export one board. If it cannot be read, return its error, so that the others are still exported."""
    try:
        with source.view() as view:
            contents = view.board.contents()
            exported = {name: getattr(contents, name) for name in contents.__struct_fields__}
            exported["not_recorded"] = _not_recorded(view)
            if view.foreign:
                exported["tables"] = view.foreign.tables
            return exported
    except Exception as error:
        failure = as_failure(error)
        return {"error": {"kind": failure.kind, "message": failure.message}}
