import { askPages } from "../api.js";
import { h } from "../dom.js";
import { badge, cost, count, empty, heading, moment, more, when, withCode, words } from "../parts.js";
import { link } from "../route.js";

export async function jobs({ params, pages }) {
  const list = await askPages("jobs", { group: params.kind }, pages, (one) => one.id);
  const tab = (kind) =>
    h("a", { href: link("jobs", { kind }), "aria-current": kind === params.kind && "page" }, kind ?? "All");
  return [
    heading("Jobs", `${count(list.total, "job")}. Unfinished ones come first.`),
    list.kinds.length > 1 && h("div.tabs", [undefined, ...list.kinds].map(tab)),
    h("section.card", jobRows(list.items), more(list)),
  ];
}

export function jobRows(items) {
  return items.length ? h("ol.rows", items.map(jobRow)) : empty(withCode("No jobs yet. `copair review` starts one."));
}

// A pass with open findings must not read as a clean one.
export function outcome({ outcome: name = "", open_findings: open }) {
  return open ? `${words(name)} with ${count(open, "open finding")}` : words(name);
}

// Why a job is not at work, and what it asks.
export function reasons({ state, gate, error, sleeps_until: until, plan_questions: questions }) {
  if (error) return [error.message];
  if (gate) return [gate.shortfall?.message, gate.objection, gate.question, ...questions].filter(Boolean);
  if (until) return [`It sleeps through a usage limit, and tries again on ${moment(until)}.`];
  return state === "waiting" ? ["It was stopped for you to attach."] : [];
}

export function isAtLimit({ state, gate, error, sleeps_until: until }) {
  return state === "limited" || Boolean(until) || (error ?? gate?.shortfall)?.kind === "budget";
}

// A run's build is `done` however it ended, so one that did not converge must not be green.
export function stateBadge(one) {
  if (isAtLimit(one)) return badge("limited");
  const fellShort = one.parent && one.state === "done" && !one.integrated;
  return badge(fellShort ? "blocked" : one.state);
}

// A run's cost includes that of its builds, so theirs is left to their own pages.
function jobRow(one) {
  const remark = one.current ? `${one.current.step}: ${one.current.text}` : one.error?.cause || one.error?.message || summary(one);
  return h(
    "li",
    { "data-key": one.id },
    h(
      "a.row.job",
      { href: link("job", { id: one.id }) },
      h("span.id", one.kind),
      h("span.subject", h("bdi.title", one.title), h("span.remark", h("bdi", withCode(remark)))),
      h(
        "span.traits",
        h("span.wide", findingCount(one)),
        h("span.cost", one.builds && one.spending && cost(one.spending)),
        h("span", when(one.created)),
        h("span.state", stateBadge(one)),
      ),
    ),
    one.builds?.length > 0 && h("ol.rows.builds", one.builds.map(jobRow)),
  );
}

function summary(one) {
  return one.gate && !one.gate.is_last ? one.gate.question : outcome(one);
}

function findingCount({ reviewed, finding_count: findings, state }) {
  if (reviewed) return count(findings, "finding");
  return reviewed === false && state !== "running" && "not reviewed";
}
