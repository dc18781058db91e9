import { ask, askPages } from "../api.js";
import { h } from "../dom.js";
import { badge, card, count, empty, facts, heading, more, number, prose, when, withCode, words } from "../parts.js";
import { link } from "../route.js";

const STATUSES = new Map([
  ["verified", "quote found"],
  ["unverified", "quote not found"],
]);
const PROOFS = new Map([
  ["regression", "It passes before the change and fails after it: behaviour changed, which may have been intended."],
  ["fails_both", "Not proved: it fails, and did not pass before the change either."],
  ["not_reproduced", "Not proved: it passes after the change."],
  ["flaky", "Not proved: it is flaky."],
  ["not_run", "Not proved: it could not be run."],
]);
const RULINGS = new Map([
  ["fix_first", "would fix it before merging"],
  ["can_wait", "says that it can wait"],
  ["wrong", "thinks that it is wrong"],
]);

export async function jobs({ pages }) {
  const list = await askPages("jobs", {}, pages, (one) => one.id);
  const none = empty(withCode("This project has no jobs yet. `copair review` starts one."));
  return [
    heading("Jobs", `${count(list.total, "job")}. Unfinished ones come first.`),
    h("section.card", list.total ? h("ol.rows", list.items.map(jobRow)) : none, more(list)),
  ];
}

export async function job({ params }) {
  const one = await ask("job", { id: params.id });
  const state = [badge(one.state), one.outcome ? badge(one.open_findings ? "open_findings" : one.outcome, outcome(one)) : null];
  return [
    h("p.trail", h("a", { href: link("jobs") }, "Jobs"), " / ", h("span.id", one.id)),
    h("div.heading", h("h1", { dir: "auto" }, one.title), h("p.badges", state)),
    one.error && h("div.notice", h("strong", words(one.error.kind)), h("p", withCode(one.error.message))),
    one.state === "waiting" && one.gate && gate(one),
    one.spending &&
      h(
        "div.columns.record",
        h(
          "div.stack",
          card("Findings", null, findings(one.id, one.findings)),
          card("Steps", null, one.steps.length ? h("ol.rows", one.steps.map(step)) : empty("No step has begun.")),
        ),
        h("div.stack", card("Details", null, details(one))),
      ),
  ];
}

function jobRow(one) {
  const remark = one.current ? `${one.current.step}: ${one.current.text}` : (one.error?.message ?? outcome(one));
  return h(
    "li",
    { "data-key": one.id },
    h(
      "a.row.job",
      { href: link("job", { id: one.id }) },
      h("span.id", one.kind),
      h("span.subject", h("bdi.title", one.title), h("span.remark", remark)),
      h(
        "span.traits",
        h("span.wide", Number.isInteger(one.finding_count) && count(one.finding_count, "finding")),
        h("span.wide", one.spending && cost(one.spending)),
        h("span.wide", when(one.created)),
        h("span.state", badge(one.state)),
      ),
    ),
  );
}

// A pass with open findings must not read as a clean one.
function outcome({ outcome: name, open_findings: open }) {
  return open ? `${words(name)} with ${count(open, "open finding")}` : words(name);
}

// Codex reports no cost, and what is unknown must not read as free.
function cost({ turns, cost_usd: whole, known_cost_usd: known }) {
  const dollars = (value) => `$${value.toFixed(value > 0 && value < 0.01 ? 4 : 2)}`;
  if (!turns) return "no usage reported";
  return whole !== null ? dollars(whole) : known !== null ? `at least ${dollars(known)}` : "cost unknown";
}

function gate({ id, gate: { id: gateId, question } }) {
  return h(
    "div.notice",
    h("strong", "Waiting for you"),
    prose(question),
    h("code", `copair approve ${id} --gate ${gateId}`),
  );
}

function details({ kind, created, worked, resets_at: resets, spending }) {
  return facts([
    ["kind", kind],
    ["started", when(created)],
    ...(worked ? [["worked", `${Math.floor(worked / 60)} min ${Math.floor(worked % 60)} s`]] : []),
    ...(resets ? [["limit resets", new Date(resets * 1000).toLocaleString()]] : []),
    ["cost", cost(spending)],
    ["turns", number(spending.turns)],
    ["tokens in", `${number(spending.input_tokens)} (${number(spending.cached_input_tokens)} cached)`],
    ["tokens out", number(spending.output_tokens)],
  ]);
}

function step({ step: name, text, time }) {
  return h("li.entry", { "data-key": name }, h("div.byline", h("span.id", name), h("bdi.title", text), when(time)));
}

function findings(jobId, list) {
  if (!list?.length) return empty(list ? "None." : "This job has reported no findings.");
  const provedFirst = [...list].sort((first, second) => isProved(second) - isProved(first));
  return h("ol.rows", provedFirst.map((one) => finding(jobId, one)));
}

function isProved({ proof, status }) {
  return proof?.outcome === "regression" && status !== "withdrawn";
}

function finding(jobId, one) {
  const texts = ["scenario", "fix", "cwe", "exploitability", "note"].filter((name) => one[name]);
  return h(
    "li.entry.finding",
    h(
      "div.byline",
      h("span.severity", { "data-tone": one.severity }, one.severity),
      h("bdi.title", one.title),
      isProved(one) && badge("proved"),
      [one.status, one.fate].filter(Boolean).map((name) => badge(name, STATUSES.get(name))),
    ),
    one.file && h("div.id", [one.file, one.line_start].filter(Boolean).join(":")),
    one.quote && h("div.quote", prose(one.quote)),
    facts([...texts.map((name) => [words(name), prose(one[name])]), ...witnessFacts(one), ...scriptFacts(jobId, one)]),
  );
}

function witnessFacts(one) {
  const rows = [];
  if (one.witness) {
    const { agent, ruling, reason, wrote_the_change: isAuthor } = one.witness;
    const who = isAuthor ? `${agent}, which wrote the change,` : agent;
    rows.push(["witness", prose(ruling ? `${who} ${RULINGS.get(ruling)}: ${reason}` : `No ruling. ${reason}`)]);
  }
  if (one.seconded && one.status !== "withdrawn" && (one.fate ?? "open") === "open") {
    rows.push(["blocks", isProved(one) ? "Its script proves it." : "A second witness would fix it first."]);
  }
  return rows;
}

function scriptFacts(jobId, { id, repro, proof }) {
  if (!repro) return [];
  const rows = [["script", h("div.quote", prose(repro))]];
  if (!proof) return rows;
  const reason = proof.reason ? ` Reason: ${proof.reason}.` : "";
  rows.push(["proof", prose(`${PROOFS.get(proof.outcome) ?? words(proof.outcome)}${reason}`)]);
  if (proof.old) rows.push(["before", scriptRun(proof.old)]);
  if (proof.new) rows.push(["after", scriptRun(proof.new)]);
  return [...rows, ["run it", h("code", `copair jobs repro ${jobId} ${id}`)]];
}

function scriptRun({ exit_code: code, output }) {
  const failure = code === null ? "ran out of time" : `exit code ${code}`;
  return [code === 0 ? "passes" : `fails (${failure})`, output.trim() !== "" && h("div.quote", prose(output.trimEnd()))];
}
