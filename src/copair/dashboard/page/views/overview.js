import { ask } from "../api.js";
import { bar, timeline } from "../chart.js";
import { h } from "../dom.js";
import { badge, card, count, empty, heading, notRecorded, number, taskLink, taskRows, withCode } from "../parts.js";
import { link } from "../route.js";
import { spending } from "../spending.js";
import { jobRows } from "./jobs.js";
import { needs } from "./needs.js";

const RECENT_JOBS = 6;

export async function overview({ board, hasJobs }) {
  const [waiting, spent] = hasJobs ? await Promise.all([ask("jobs_waiting"), ask("jobs_spending")]) : [];
  try {
    const [about, data] = await Promise.all([ask("about", { board }), ask("overview", { board })]);
    return ofBoard(about, data, waiting?.items ?? [], spent);
  } catch (error) {
    if (!hasJobs) throw error;
    return ofJobsAlone(error.message, waiting.items, spent);
  }
}

async function ofJobsAlone(note, waiting, spent) {
  const { items } = await ask("jobs", { limit: RECENT_JOBS });
  const all = h("a", { href: link("jobs") }, "View all");
  return [
    heading("Overview", withCode(note)),
    needs(waiting, {}),
    h("div.columns", h("div.stack.brief", card("Jobs", all, jobRows(items))), spending(spent)),
  ];
}

function ofBoard(about, data, waiting, spent) {
  const lacks = (field) => about.not_recorded.includes(field);
  const sum = (field) => data.areas.reduce((total, area) => total + area[field], 0);
  const [open, done] = [sum("open"), sum("done")];
  const share = (part, whole) => `${whole ? Math.floor((100 * part) / whole) : 0}%`;
  const testFigure = (label, field, group) =>
    lacks(field)
      ? figure(label, notRecorded(), "", { group })
      : figure(label, number(sum(field)), `${share(sum(field), done)} of done`, { group, status: "done" });
  const all = (filters) => h("a", { href: link("board", filters) }, "View all");
  return [
    heading("Overview", `${count(open, "open task")}, ${number(data.stuck)} blocked or waiting.`, orderNote(about)),
    needs(waiting, data),
    h(
      "div.figures",
      figure("In progress", number(data.started_total), `of ${number(open)} open`, { group: "started" }),
      figure("Done", number(done), `${share(done, open + done)} of ${number(open + done)}`, { status: "done" }),
      testFigure("Tested", "tested", "tested"),
      testFigure("Tested end to end", "e2e_tested", "e2e"),
    ),
    h(
      "div.columns",
      h(
        "div.stack.brief",
        card("In progress", all({ group: "started" }), listOr(data.started, data.next, empty("Nothing is under way."))),
        card("Up next", all({ group: "ready" }), listOr(data.ready, data.next, nothingReady(data))),
        card("Recently done", all({ group: "recent" }), recentlyDone(data)),
      ),
      h(
        "div.stack",
        spent && spending(spent),
        card("Progress over time", legend({ total: "all tasks", done: "done" }), progress(data.timeline, lacks)),
        card("By area", null, data.areas.length ? areas(data.areas, lacks) : empty("There are no tasks yet.")),
      ),
    ),
  ];
}

export function orderNote(about) {
  if (about.kind !== "loop") return null;
  return about.own_order ? " Its own tool gives the order." : " The order is copair's; --tool gives the board's own.";
}

export function nothingReady({ next, why, waiting }) {
  return [
    empty(next ? "Nothing else can be started." : why),
    h(
      "ul.waiting",
      waiting.map(({ id, title, reason }) => h("li", taskLink(id), h("bdi", title), h("span", h("bdi", reason)))),
    ),
  ];
}

// A night's work is not done until it is approved, and must not read as no work.
function recentlyDone({ done, integrated }) {
  if (!integrated) return listOr(done, null, empty("Nothing is done yet."));
  const tasks = h("a", { href: link("board", { status: "integrated" }) }, count(integrated, "integrated task"));
  return [empty([tasks, " will be done once you approve or merge the run's branch."]), listOr(done, null, null)];
}

function listOr(tasks, next, otherwise) {
  return tasks.length ? taskRows(tasks, next) : otherwise;
}

function figure(label, value, detail, filters) {
  return h("a.figure", { href: link("board", filters) }, h("span", label), h("strong", value), h("small", detail));
}

function legend(labels) {
  return h(
    "span.legend",
    Object.entries(labels).map(([name, label]) => h(`span.key.${name}`, label)),
  );
}

function progress(points, lacks) {
  if (lacks("closed")) return empty(["When tasks were closed is ", notRecorded(), "."]);
  return points.length ? timeline(points) : empty("No task has a date yet.");
}

// Lets a name such as payments_and_refunds wrap between its words.
function inWords(name) {
  return name.split(/(?<=[_/.])/).map((word) => [word, h("wbr")]);
}

function areas(list, lacks) {
  const cell = (area, field) => h("td", lacks(field) ? notRecorded() : number(area[field]));
  const row = (area) =>
    h(
      "tr",
      { "data-key": area.area ?? "" },
      h(
        "th",
        { scope: "row" },
        area.area ? h("a", { href: link("board", { area: area.area }) }, inWords(area.area)) : h("span.absent", "no area"),
        bar(area),
      ),
      ["open", "done", "tested", "e2e_tested"].map((field) => cell(area, field)),
      h("td", lacks("tested") && !area.open ? notRecorded() : badge(area.pass)),
    );
  const titles = [["Area"], ["Open"], ["Done", "done"], ["Tested", "tested"], ["E2E", "e2e"], ["Pass"]];
  const head = titles.map(([title, key]) => h("th", { scope: "col" }, key ? h(`span.key.${key}`, title) : title));
  return h("div.scroller", h("table.areas", h("thead", h("tr", head)), h("tbody", list.map(row))));
}
