// Pieces that several views use.

import { h } from "./dom.js";
import { link } from "./route.js";

const FOLD_AT_CHARACTERS = 400;
const FOLD_AT_LINES = 6;
const WORDS = new Map([
  ["wait_for_roast", "in review"],
  ["e2e_tested", "E2E tested"],
  ["e2e_how", "E2E how"],
  ["e2e_at", "E2E at"],
  ["parent_task", "found in"],
]);
const UNITS = [
  ["d", 86_400],
  ["h", 3600],
  ["min", 60],
];

// A status or a field that is not known here is shown under its own name.
export const words = (name) => WORDS.get(name) ?? String(name).replaceAll("_", " ");
export const number = (value) => value.toLocaleString("en");
export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
export const notRecorded = () => h("span.absent", "not recorded");
export const empty = (text) => h("p.empty", text);
export const badge = (name, text = words(name)) => h("span.badge", { "data-tone": name }, text);
export const severityMark = (severity) => h("span.severity", { "data-tone": severity }, severity);
export const taskLink = (id) => h("a.id", { href: link("task", { id }) }, id);

export function heading(title, ...detail) {
  return h("div.heading", h("h1", { dir: "auto" }, title), h("p", detail));
}

export function card(title, aside, ...content) {
  return h("section.card", { "data-key": title, "aria-label": title }, h("header", h("h2", title), aside), content);
}

export function problem(message) {
  return h("div.problem", { role: "alert" }, h("h2", "This cannot be shown"), h("p", withCode(message)));
}

export function withCode(message) {
  return message.split(/(?<!`)`([^`\n]+)`(?!`)/).map((piece, index) => (index % 2 ? h("code", piece) : piece));
}

// A run ends the reason with which it blocks a task by naming the build.
export function blockingJob({ blocked }) {
  return blocked?.match(/ See job ([\w-]+)\.$/)?.[1];
}

export function command(text) {
  return h("div.command", h("code", text), h("button", { "data-action": "copy", "aria-label": `Copy ${text}` }, "Copy"));
}

// Codex reports no cost, and what is unknown must not read as free.
export function cost({ turns, cost_usd: whole, known_cost_usd: known }) {
  const dollars = (value) => `$${value.toFixed(value > 0 && value < 0.01 ? 4 : 2)}`;
  if (!turns) return "no usage reported";
  if (whole !== null) return dollars(whole);
  return known === null ? "cost unknown" : `at least ${dollars(known)}`;
}

export function more({ hasMore, items, total }) {
  return hasMore && h("button.more", { "data-action": "more" }, `Load more (${number(total - items.length)} left)`);
}

export function prose(value, most = FOLD_AT_CHARACTERS, mostLines = FOLD_AT_LINES, format = String) {
  const text = typeof value === "object" ? JSON.stringify(value, null, 2) : String(value);
  const start = [...text.slice(0, most + 1)].slice(0, most).join("").split("\n", mostLines).join("\n");
  const whole = h("div.prose", { dir: "auto" }, format(text));
  if (start.length === text.length) return whole;
  return h("details.fold", h("summary", h("span.prose", { dir: "auto" }, `${start}…`)), whole);
}

export function facts(pairs) {
  return h(
    "dl.facts",
    pairs.map(([name, value]) => h("div", { "data-key": name }, h("dt", name), h("dd", value))),
  );
}

export function moment(seconds) {
  return new Date(seconds * 1000).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
}

// From ISO 8601 or from epoch seconds. What another tool stored as neither is shown as it is.
export function when(value) {
  const date = new Date(typeof value === "number" ? value * 1000 : value);
  if (!value || Number.isNaN(date.getTime())) return value;
  const seconds = (Date.now() - date) / 1000;
  const [unit, size] = UNITS.find(([, length]) => seconds >= length) ?? [];
  const recent = unit ? `${Math.floor(seconds / size)} ${unit} ago` : "just now";
  const text = seconds > 30 * 86_400 || seconds < -60 ? date.toLocaleDateString([], { dateStyle: "medium" }) : recent;
  return h("time", { datetime: date.toISOString(), title: date.toLocaleString() }, text);
}

export function taskRows(tasks, next = null) {
  return h(
    "ol.rows",
    tasks.map((task) => h("li", { "data-key": task.id }, taskRow(task, task.id === next))),
  );
}

function taskRow(task, isNext) {
  const remarks = [
    task.holder && ["held by ", h("bdi", task.holder)],
    task.blocked && ["blocked: ", h("bdi", task.blocked)],
    ...task.waits_on.map(({ id, status }) => `waits on ${id}${whyNever(status)}`),
    task.parent_task && `found in ${task.parent_task}`,
  ].filter(Boolean);
  return h(
    "a.row.task",
    { href: link("task", { id: task.id }) },
    h("span.id", task.id),
    h(
      "span.subject",
      h("bdi.title", task.title),
      isNext && badge("next"),
      remarks.length > 0 && h("span.remark", remarks.map((remark, index) => [index > 0 && " · ", remark])),
    ),
    h(
      "span.traits",
      h("span.area", task.area),
      h("span.phase", task.phase),
      severityMark(task.severity),
      h("span.points", task.points !== null && `${task.points} pt`),
      h("span.state", task.blocked ? badge("blocked") : badge(task.status), testBadge(task)),
    ),
  );
}

function whyNever(status) {
  if (status === null) return ", which no longer exists";
  return status === "dropped" ? ", which was dropped" : "";
}

export function testBadge(task) {
  return task.e2e_tested ? badge("e2e") : task.tested && badge("tested");
}
