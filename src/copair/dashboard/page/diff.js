// A change, file by file, with each open finding under its line.

import { h, lazily } from "./dom.js";
import { highlighterFor } from "./highlight.js";
import { card, count, empty, number, prose, severityMark, withCode } from "./parts.js";

const LINES_IN_A_BLOCK = 100; // job.css reserves their height until they are drawn
const SIGNS = { "+": "added", "-": "removed", " ": "kept", "@": "about" };

export function diff({ files, problem, version }, findings) {
  if (problem) return card("Diff", null, empty(withCode(problem)));
  if (!files.length) return null;
  const sum = (field) => files.reduce((total, one) => total + one[field], 0);
  const aside = h("span.muted", `${count(files.length, "file")} `, sizes(sum("added"), sum("removed")));
  const open = findings.filter((finding) => finding.is_open);
  const ofFile = (one) => open.filter((finding) => finding.file === one.path);
  return card("Diff", aside, files.map((one) => file(one, ofFile(one), version)));
}

export function excerpt({ file: path, excerpt: code, line_start: start, line_end: end }) {
  const highlight = highlighterFor(path);
  const lines = code.lines.map((text, index) => {
    const at = code.first_line + index;
    return codeLine(start <= at && at <= end ? "marked" : "kept", [at], highlight(text));
  });
  return h("div.code.excerpt", lines);
}

function file({ path, added, removed, lines, left_out: leftOut }, findings, version) {
  const highlight = highlighterFor(path);
  const blocks = [];
  for (let start = 0; start < lines.length; start += LINES_IN_A_BLOCK) {
    const part = lines.slice(start, start + LINES_IN_A_BLOCK);
    const draw = () => part.map((line) => diffLine(line, findings, highlight));
    const here = findings.filter((finding) => part.some((line) => isAt(finding, line)));
    if (here.length) blocks.push(h("div", { "data-key": start }, draw()));
    else blocks.push(lazily(`${version} ${start}`, h("div.block", { "data-short": part.length < LINES_IN_A_BLOCK / 2 }), draw));
  }
  return h(
    "details.file",
    { open: true, "data-key": path },
    h("summary", h("bdi", path), sizes(added, removed)),
    h("div.code", blocks),
    leftOut > 0 && empty(`${count(leftOut, "more line")} not shown: the diff is too long for a page.`),
  );
}

function diffLine(line, findings, highlight) {
  const [sign, before, after, text] = line;
  return [
    codeLine(SIGNS[sign], [before, after], sign === "@" ? text : highlight(text)),
    findings.filter((finding) => isAt(finding, line)).map(note),
  ];
}

// A later round may have moved the code, and a finding must not be shown under a line that it is not about.
function isAt({ side, line_end: end, excerpt: code }, [, before, after, text]) {
  if (end !== (side === "old" ? before : after) || !code) return false;
  const quoted = code.lines[end - code.first_line];
  return quoted === undefined || quoted.trim() === text.trim();
}

function codeLine(kind, numbers, content) {
  return h(`div.line.${kind}`, numbers.map((at) => h("i", { "data-number": at })), h("span", content));
}

function note({ id, severity, title, scenario }) {
  return h(
    "aside.note",
    { "data-tone": severity },
    h("div.byline", h("span.id", id), severityMark(severity), h("bdi.title", withCode(title))),
    prose(scenario),
  );
}

function sizes(added, removed) {
  return h("span.sizes", h("span.plus", `+${number(added)}`), " ", h("span.minus", `−${number(removed)}`));
}
