import { ask, askPages } from "../api.js";
import { h } from "../dom.js";
import { badge, empty, heading, more, prose, taskLink, when, words } from "../parts.js";

// The entry itself says which task, and when.
const IMPLIED = ["id", "updated"];
const TIMES = ["created", "closed", "blocked_since", "tested_at", "e2e_at"];

export async function changes({ board, pages }) {
  const [about, list] = await Promise.all([ask("about", { board }), changeList({ board }, pages)]);
  const detail = about.watched_since
    ? [
        "This board keeps no history. These are the differences seen since it was first shown, ",
        when(about.watched_since),
        ".",
      ]
    : "Every write, newest first, with its fields before and after.";
  return [heading("Changes", detail), h("section.card", list)];
}

export async function changeList(params, pages) {
  const list = await askPages("changes", params, pages, (change) => change.seq);
  const titles = new Map(list.pages.flatMap((page) => Object.entries(page.titles)));
  const subject = ({ kind, subject: name }) =>
    titles.has(name) && ["task", "note"].includes(kind)
      ? [taskLink(name), h("bdi.title", titles.get(name))]
      : h("span.id", name);
  const entry = (change) =>
    h(
      "li.entry",
      { "data-key": change.seq },
      h(
        "div.byline",
        badge("action", words(change.action)),
        !params.id && subject(change),
        h("span.who", change.who),
        when(change.at),
      ),
      difference(change),
    );
  return list.total ? [h("ol.rows", list.items.map(entry)), more(list)] : empty("No change is recorded yet.");
}

function difference({ before, after }) {
  const names = Object.keys({ ...before, ...after }).filter(
    (name) => !IMPLIED.includes(name) && JSON.stringify(before?.[name]) !== JSON.stringify(after?.[name]),
  );
  const row = (name) =>
    h(
      "div",
      h("dt", words(name)),
      h(
        "dd",
        before && side("del", name, before[name]),
        before && after && h("span.arrow", { role: "img", "aria-label": "became" }, "→"),
        after && side("ins", name, after[name]),
      ),
    );
  return h("dl.difference", names.map(row));
}

function side(tag, name, value) {
  if (value === null || value === undefined || value.length === 0) return h("span.absent", "none");
  if (TIMES.includes(name)) return h(tag, when(value));
  return h(tag, prose(Array.isArray(value) && typeof value[0] === "string" ? value.join(", ") : value, 200));
}
