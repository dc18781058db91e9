import { ask } from "../api.js";
import { h } from "../dom.js";
import { badge, blockingJob, card, empty, facts, notRecorded, prose, taskLink, taskRows, testBadge, when, words } from "../parts.js";
import { lastLink, link } from "../route.js";
import { changeList } from "./changes.js";

const TEXTS = ["description", "why", "exit_condition", "evidence", "reason"];
const DETAILS = [
  "severity",
  "points",
  "area",
  "phase",
  "holder",
  "parent_task",
  "source",
  "created",
  "updated",
  "closed",
];
const SHOWN_AS = { parent_task: taskLink, created: when, updated: when, closed: when };

export async function task({ board, params, pages, hasJobs }) {
  const { id } = params;
  const [about, record, history] = await Promise.all([
    ask("about", { board }),
    ask("task", { board, id }),
    changeList({ board, id }, pages),
  ]);
  const { task } = record;
  const lacks = (name) => about.not_recorded.includes(name);
  const field = (name, show = prose) => {
    const absent = lacks(name) ? notRecorded() : h("span.absent", "none");
    return [words(name), task[name] === null ? absent : show(task[name])];
  };
  const test = (name, how, at) => {
    if (lacks(name)) return [words(name), notRecorded()];
    return [words(name), task[name] ? [h("div", "yes ", when(at)), how && prose(how)] : "no"];
  };
  const gone = task.dependencies.filter((other) => !record.dependencies.some((one) => one.id === other));
  const related = (title, tasks, ...rest) => tasks.length + rest.length > 0 && card(title, null, taskRows(tasks), rest);
  const extra = Object.entries(task.extra).map(([name, value]) => [name, prose(value)]);
  const build = hasJobs && blockingJob(task);
  const buildLink = build && h("a", { href: link("job", { id: build }) }, "Open its build");
  return [
    h("p.trail", h("a", { href: lastLink("board") }, "Board"), " / ", h("span.id", task.id)),
    h("div.heading", h("h1", { dir: "auto" }, task.title), h("p.badges", badge(task.status), testBadge(task))),
    task.blocked && h("div.notice", h("strong", "Blocked ", when(task.blocked_since)), prose(task.blocked), buildLink),
    h(
      "div.columns.record",
      h(
        "div.stack.brief",
        h("section.card.texts", facts(TEXTS.map((name) => field(name)))),
        related("Waits on", record.dependencies, ...gone.map((other) => empty(`${other} no longer exists.`))),
        related("Holds up", record.dependents),
        related("Findings", record.findings),
        card(
          "Notes",
          null,
          task.notes.length ? notes(task.notes) : empty(lacks("notes") ? notRecorded() : "None yet."),
        ),
        card("History", null, history),
      ),
      h(
        "div.stack",
        card("Details", null, facts(DETAILS.map((name) => field(name, SHOWN_AS[name])))),
        card(
          "Tests",
          null,
          facts([test("tested", task.tested_how, task.tested_at), test("e2e_tested", task.e2e_how, task.e2e_at)]),
        ),
        extra.length > 0 && card("Also recorded", null, facts(extra)),
      ),
    ),
  ];
}

function notes(list) {
  const note = ({ who, at, text }) =>
    h("li.entry", h("div.byline", h("strong", who ?? notRecorded()), when(at)), prose(text));
  return h("ol.rows", list.map(note));
}
