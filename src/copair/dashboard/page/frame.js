// What surrounds every view: the choice of board, the sections, and the controls.

import { h } from "./dom.js";
import { link } from "./route.js";

export const SECTIONS = [
  { view: "overview", label: "Overview", icon: "M3 3h6v8H3zM12 3h5v4h-5zM12 10h5v7h-5zM3 14h6v3H3z" },
  { view: "board", detail: "task", label: "Board", icon: "M7 5h10M7 10h10M7 15h10M3 5h.5M3 10h.5M3 15h.5" },
  { view: "changes", label: "Changes", icon: "M10 6v4l3 2M17 10a7 7 0 1 1-14 0 7 7 0 0 1 14 0" },
  { view: "jobs", detail: "job", label: "Jobs", icon: "M2 10h4l2.5-6 3 12 2.5-6h4" },
  { view: "rows", label: "Stored rows", icon: "M3 4h14v12H3zM3 8h14M3 12h14M8 4v12" },
  { view: "wall", label: "Wall", icon: "M2.5 4h15v10h-15zM7 17h6" },
];
const PAUSE = "M7 5v10M13 5v10";
const PLAY = "M6 4l10 6-10 6z";
const THEME = "M16.5 11.5a7 7 0 1 1-8-8 5.5 5.5 0 0 0 8 8";
const EXPORT = "M10 3v9M6 8.5l4 4 4-4M4 16.5h12";

// A relay's page has no jobs.
export function sectionsShown(state) {
  return SECTIONS.filter(({ view }) => view !== "jobs" || state.jobs);
}

export function frame(state, route) {
  const [liveness, word] = livenessOf(state);
  const pause = state.paused ? "Resume" : "Pause";
  return [
    h("a.brand", { href: link("overview") }, h("img", { src: "logo.svg", alt: "" }), h("span", "copair")),
    boardChoice(state.boards, route.params.board),
    h(
      "nav",
      { "aria-label": "Views" },
      sectionsShown(state).map(({ view, detail, label, icon: path }) =>
        h("a", { href: link(view), "aria-current": [view, detail].includes(route.view) && "page" }, icon(path), label),
      ),
    ),
    h(
      "div.controls",
      h("span.liveness", { role: "status", "data-state": liveness }, word),
      h("button.tool", { "data-action": "pause", ...named(pause) }, icon(state.paused ? PLAY : PAUSE)),
      h("button.tool", { "data-action": "theme", ...named("Light or dark") }, icon(THEME)),
      h("button.tool.keys", { popovertarget: "keys", ...named("Keys") }, "?"),
      h("a.tool", { href: "#", "data-action": "export", ...named("Export everything") }, icon(EXPORT)),
    ),
  ];
}

function livenessOf({ paused, connected }) {
  if (paused) return ["paused", "Paused"];
  return connected ? ["live", "Live"] : ["lost", "Offline"];
}

function boardChoice(boards, chosen) {
  if (boards.length < 2) return h("div.board-name", h("bdi", boards[0]?.name));
  const options = boards.map(({ id, name }) => h("option", { value: id, selected: id === chosen }, name));
  return h("select.board-name", { name: "board", "aria-label": "Shown board" }, options);
}

function icon(path) {
  return h("svg.icon", { viewBox: "0 0 20 20", "aria-hidden": "true" }, h("path", { d: path }));
}

function named(name) {
  return { "aria-label": name, title: name };
}
