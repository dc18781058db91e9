// What waits for the user: jobs at a gate, at a limit or broken off, and blocked tasks.

import { h } from "../dom.js";
import { badge, card, empty, number, taskRows, when, withCode } from "../parts.js";
import { link } from "../route.js";

export function needs(jobs, { blocked = [], blocked_total: blockedTotal = 0 }) {
  const total = jobs.length + blockedTotal;
  const rest = blockedTotal - blocked.length;
  return h(
    "div.needs.brief",
    { "data-any": total > 0 },
    card(
      "Needs you",
      total > 0 && badge("waiting", number(total)),
      !total && empty("Nothing waits for you."),
      jobs.length > 0 && h("ol.rows", jobs.map(jobRow)),
      blocked.length > 0 && taskRows(blocked),
      rest > 0 && empty(h("a", { href: link("board", { status: "blocked" }) }, `${number(rest)} more blocked`)),
    ),
  );
}

function jobRow({ id, kind, title, state, gate, error, parent, created, resets_at: resets }) {
  const reason = error?.message ?? [gate?.objection, gate?.question ?? "It was stopped for you to attach."].join(" ");
  const reset = resets && ` Resets ${new Date(resets * 1000).toLocaleString([], { dateStyle: "medium", timeStyle: "short" })}.`;
  return h(
    "li",
    { "data-key": id },
    h(
      "a.row.job",
      { href: link("job", { id }) },
      h("span.id", parent ? "run's build" : kind),
      h("span.subject", h("bdi.title", title), h("span.remark", h("bdi", withCode(reason.trim())), reset)),
      h("span.traits", h("span", when(created)), h("span.state", badge(state))),
    ),
  );
}
