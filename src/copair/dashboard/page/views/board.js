import { ask, askPages } from "../api.js";
import { h } from "../dom.js";
import { count, empty, heading, more, number, taskRows, words } from "../parts.js";
import { link } from "../route.js";
import { orderNote } from "./overview.js";

const GROUPS = [
  ["open", "Open"],
  ["started", "Started"],
  ["ready", "Ready to start"],
  ["stuck", "Blocked or waiting"],
  ["recent", "Recently done"],
  ["untested", "Done, not tested"],
  ["tested", "Tested"],
  ["e2e", "Tested end to end"],
];
const FILTERS = ["q", "group", "status", "severity", "area", "phase"];

export async function board({ board, params, pages }) {
  const filters = Object.fromEntries(FILTERS.map((name) => [name, params[name]]));
  const [about, list] = await Promise.all([
    ask("about", { board }),
    askPages("tasks", { board, ...filters }, pages, (task) => task.id),
  ]);
  const isFiltered = Object.values(filters).some(Boolean);
  const facets = Object.entries(about.facets).filter(([name, values]) => params[name] || Object.keys(values).length);
  const picked = 'in the order in which they are picked. "next" is the pick of somebody who holds no task.';
  const order = params.group === "recent" ? "the last one done first." : picked;
  const search = { name: "q", type: "search", maxlength: 200, placeholder: "Search tasks and notes" };
  return [
    heading("Board", `${count(list.total, "task")}, ${order}`, orderNote(about)),
    h(
      "div.filters",
      { role: "search" },
      h("input", { ...search, value: params.q ?? "", "aria-label": "Search" }),
      choice("group", "All tasks", GROUPS, params.group),
      facets.map(([name, values]) => choice(name, `Any ${name}`, options(name, values, params[name]), params[name])),
      isFiltered && h("a", { href: link("board") }, "Clear"),
    ),
    h(
      "section.card",
      list.total ? taskRows(list.items, list.next) : empty(isFiltered ? "No task matches." : "There are no tasks yet."),
      more(list),
    ),
  ];
}

function options(name, counts, chosen) {
  const label = (value, total) => `${name === "status" ? words(value) : value} (${number(total)})`;
  const all = chosen && !Object.hasOwn(counts, chosen) ? { ...counts, [chosen]: 0 } : counts;
  return Object.entries(all).map(([value, total]) => [value, label(value, total)]);
}

function choice(name, any, pairs, chosen = "") {
  return h(
    "select",
    { name, "data-key": name, "aria-label": `Filter by ${name}` },
    [["", any], ...pairs].map(([value, label]) => h("option", { value, selected: value === chosen }, label)),
  );
}
