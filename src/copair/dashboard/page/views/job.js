import { ask } from "../api.js";
import { diff, excerpt } from "../diff.js";
import { h } from "../dom.js";
import { badge, card, command, cost, empty, facts, moment, number, prose, severityMark, taskLink, when, withCode } from "../parts.js";
import { lastLink, link } from "../route.js";
import { isAtLimit, outcome, reasons, stateBadge } from "./jobs.js";

const FOLD_AT = { characters: 6000, lines: 60 };
const verbatim = (value) => prose(value, FOLD_AT.characters, FOLD_AT.lines);
const text = (value) => prose(value, FOLD_AT.characters, FOLD_AT.lines, withCode);
const colourOf = (style) => style.split(" ").at(-1);

export async function job({ params }) {
  const one = await ask("job", { id: params.id });
  const { report } = one;
  const run = one.parent && [h("a", { href: link("job", { id: one.parent }) }, "Run"), " / "];
  return [
    h("p.trail", h("a", { href: lastLink("jobs") }, "Jobs"), " / ", run, h("span.id", one.id)),
    h("div.heading", h("h1", { dir: "auto" }, one.title), standing(one)),
    nextStep(one),
    report &&
      h(
        "div.columns.record.report",
        h(
          "div.stack",
          report.notices.length > 0 && card("Notices", null, h("ul.rows", report.notices.map(notice))),
          report.tasks && card("Tasks", null, listOr(report.tasks.map(task), "No task has been taken.")),
          report.sections.filter(({ title }) => title !== "Rounds").map(section),
          findings(one),
          report.sections.filter(({ title }) => title === "Rounds").map(section),
        ),
        h("div.stack.side", card("Details", null, details(one)), steps(one)),
      ),
    report && diff(one.change, report.findings ?? []),
  ];
}

function standing(one) {
  const [label, colour, sentence] = one.report?.headline ?? [];
  const saysMore = label && label.toLowerCase() !== one.state;
  return h(
    "p.badges",
    stateBadge(one),
    saysMore && badge(colour, label.toLowerCase()),
    !label && one.outcome && badge(one.outcome, outcome(one)),
    sentence && h("span", withCode(sentence)),
  );
}

function nextStep(one) {
  const { state, error, commands = [] } = one;
  if (!error && !commands.length) return null;
  let title = "Waiting for you";
  if (isAtLimit(one)) title = "At a limit";
  else if (error) title = "It stopped";
  else if (state === "running") title = "Running";
  return h(
    "section.notice",
    { "aria-label": "Next step" },
    h("strong", title),
    reasons(one).map((sentence) => h("p.prose", { dir: "auto" }, withCode(sentence))),
    commandList(commands),
  );
}

function commandList(commands) {
  return commands.length > 0 && h("div.commands", commands.map(command));
}

function notice(sentence) {
  return h("li.entry.prose", { dir: "auto" }, withCode(sentence));
}

function listOr(items, otherwise) {
  return items.length ? h("ol.rows", items) : empty(otherwise);
}

function labelled(rows) {
  return rows.map(([label, value]) => [label, text(value)]);
}

function section({ title, text: body, rows, formatted }) {
  if (!body && !rows.length) return null;
  const content = title === "Checks" ? h("ol.rows", rows.map(check)) : facts(labelled(rows));
  const opening = formatted.length ? formattedText(formatted, body) : text(body);
  return card(title, null, body && h("div.entry", opening), rows.length > 0 && content);
}

// Markdown can hide words, and an agent that follows a plan reads all of them.
function formattedText(nodes, source) {
  return [
    h("div.document", { dir: "auto" }, nodes.map(element)),
    h("details.source", h("summary", "As written"), h("div.quote.prose", source)),
  ];
}

function element(node) {
  return typeof node === "string" ? node : h(node.tag, { start: node.start }, node.children.map(element));
}

function check([label, value]) {
  const [first, ...output] = value.split("\n");
  return h("li.entry", facts([[label, [text(first), output.length > 0 && h("div.quote", verbatim(output.join("\n")))]]]));
}

function task({ attempt, badge: [label, style], rows, commands }) {
  return h(
    "li.entry",
    { "data-key": attempt.job },
    h(
      "div.byline",
      taskLink(attempt.task),
      h("bdi.title", attempt.title),
      badge(colourOf(style), label.toLowerCase()),
      h("a", { href: link("job", { id: attempt.job }) }, "Open its build"),
    ),
    facts(labelled(rows)),
    commandList(commands),
  );
}

function findings({ reviewed, report }) {
  if (reviewed === null) return null;
  const none = reviewed ? "None." : "This work is not reviewed.";
  return card("Findings", !reviewed && badge("yellow", "not reviewed"), listOr((report.findings ?? []).map(finding), none));
}

function finding(one) {
  const rerun = one.command ? [["Run it", command(one.command)]] : [];
  return h(
    "li.entry.finding",
    { "data-key": one.id },
    h(
      "div.byline",
      h("span.id", one.id),
      severityMark(one.severity),
      h("bdi.title", withCode(one.title)),
      one.tags.map((tag) => badge(tag, tag)),
    ),
    h("div.id", h("bdi", one.place)),
    one.excerpt ? excerpt(one) : h("div.quote", prose(one.quote)),
    facts([...labelled(one.rows), ...one.listings.map(listing), ...labelled(one.history), ...rerun]),
  );
}

function listing({ label, caption, text: lines, passed }) {
  return [label, [caption && badge(passed ? "green" : "red", caption), lines && h("div.quote", verbatim(lines))]];
}

function details({ kind, created, worked, resets_at: resets, spending, report }) {
  const tokens = `${number(spending.input_tokens)} in, ${number(spending.output_tokens)} out`;
  const rows = [
    ["Kind", kind],
    ["Started", when(created)],
    worked && kind !== "work" && ["Worked", `${Math.floor(worked / 60)} min ${Math.floor(worked % 60)} s`],
    resets && ["Limit resets", moment(resets)],
    ["Cost", cost(spending)],
    !report.facts.length && ["Tokens", tokens],
  ];
  return facts([...rows.filter(Boolean), ...labelled(report.facts.filter(([label]) => label !== "Job"))]);
}

// A step's last line says what it was doing, which is news only while it runs.
function steps({ steps: list, current }) {
  const step = ({ step: name, text: activity, time }) =>
    h("li.entry", h("div.byline", h("span.id", name), name === current?.step && h("bdi", activity), when(time)));
  return list.length > 0 && card("Steps", null, h("ol.rows.scroller.steps", { tabindex: 0 }, list.map(step)));
}
