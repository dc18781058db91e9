// What waits for the user: jobs at a gate, at a limit or broken off, and blocked tasks.

import { h } from "../dom.js";
import { badge, blockingJob, card, empty, moment, number, taskRows, when, withCode } from "../parts.js";
import { link } from "../route.js";
import { reasons, stateBadge } from "./jobs.js";

export function needs(jobs, { blocked = [], blocked_total: blockedTotal = 0 }) {
  const tasks = blocked.filter((task) => !jobs.some((job) => job.id === blockingJob(task))); // a question is listed once
  const rest = blockedTotal - blocked.length;
  const total = jobs.length + tasks.length + rest;
  return h(
    "div.needs.brief",
    { "data-any": total > 0 },
    card(
      "Needs you",
      total > 0 && badge("waiting", number(total)),
      !total && empty("Nothing waits for you."),
      jobs.length > 0 && h("ol.rows", jobs.map(jobRow)),
      tasks.length > 0 && taskRows(tasks),
      rest > 0 && empty(h("a", { href: link("board", { status: "blocked" }) }, `${number(rest)} more blocked`)),
    ),
  );
}

function jobRow(one) {
  const { id, kind, title, parent, created, resets_at: resets } = one;
  const reason = one.error?.cause || one.gate?.shortfall?.message || reasons(one).join(" ");
  const reset = resets && ` Resets ${moment(resets)}.`;
  return h(
    "li",
    { "data-key": id },
    h(
      "a.row.job",
      { href: link("job", { id }) },
      h("span.id", parent ? "run's build" : kind),
      h("span.subject", h("bdi.title", title), h("span.remark", h("bdi", withCode(reason)), reset)),
      h("span.traits", h("span", when(created)), h("span.state", stateBadge(one))),
    ),
  );
}
