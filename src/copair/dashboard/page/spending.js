// What each agent has used, by day. The bars are tokens, since Codex reports no cost.

import { day, plot, topOfScale } from "./chart.js";
import { h } from "./dom.js";
import { card, cost, empty } from "./parts.js";

const AGENTS = Object.entries({ claude: "Claude Code", codex: "Codex" });
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 }).format;
const tokens = (spent) => spent.input_tokens + spent.output_tokens;
const described = (spent) => (spent.turns ? `${compact(tokens(spent))} tokens, ${cost(spent)}` : "nothing");

export function spending({ days, totals }) {
  const aside = h("span.muted", `tokens, last ${days.length} days`);
  if (!AGENTS.some(([agent]) => totals[agent].turns)) return card("Spending", aside, empty("Nothing was used."));
  const top = topOfScale(days.map((one) => tokens(one.claude) + tokens(one.codex)));
  const columns = days.map((one, index) => column(one, { index, width: 100 / days.length, top }));
  const total = ([agent, name]) => h("li", h(`span.key.${agent}`, name), h("span.muted", described(totals[agent])));
  return card(
    "Spending",
    aside,
    plot({ points: days, top, label: "Tokens by day and agent", format: compact }, columns),
    h("ul.totals", AGENTS.map(total)),
  );
}

function column(one, { index, width, top }) {
  let y = 100;
  const bars = AGENTS.map(([agent]) => {
    const height = (100 * tokens(one[agent])) / top;
    y -= height;
    return h(`rect.spent.${agent}`, { x: (index + 0.18) * width, width: 0.64 * width, y, height });
  });
  const lines = [day(one), ...AGENTS.map(([agent, name]) => `${name}: ${described(one[agent])}`)];
  return [bars, h("rect", { x: index * width, width, y: 0, height: 100 }, h("title", lines.join("\n")))];
}
