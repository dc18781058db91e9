// Progress over time, and one area's bar.

import { h } from "./dom.js";
import { number } from "./parts.js";

export function topOfScale(values) {
  const highest = Math.max(1, ...values);
  const magnitude = 10 ** Math.max(Math.floor(Math.log10(highest / 4)), 0);
  return 4 * magnitude * Math.ceil(highest / 4 / magnitude);
}

// A scale, a grid and the first and last day, round shapes that are drawn on 100 by 100.
export function plot({ points, top, label, format = number }, ...shapes) {
  return h(
    "div.chart",
    h(
      "div.scale",
      [4, 3, 2, 1, 0].map((step) => h("span", format((top * step) / 4))),
    ),
    h(
      "svg",
      { viewBox: "0 0 100 100", preserveAspectRatio: "none", role: "img", "aria-label": label },
      [0, 25, 50, 75, 100].map((y) => h("line", { x1: 0, x2: 100, y1: y, y2: y })),
      shapes,
    ),
    h(
      "div.days",
      [...new Set([points[0], points.at(-1)])].map((point) => h("span", day(point))),
    ),
  );
}

export function timeline(points) {
  const top = topOfScale(points.map((point) => point.total));
  const x = (index) => (100 * index) / Math.max(points.length - 1, 1);
  const line = (name) => points.map((point, index) => `${x(index)},${100 - (100 * point[name]) / top}`).join(" L");
  const described = (point) => `${day(point)}: ${number(point.done)} of ${number(point.total)} done`;
  return plot(
    { points, top, label: described(points.at(-1)) },
    ["total", "done"].map((name) => [
      h(`path.fill.${name}`, { d: `M0,100 L${line(name)} L100,100Z` }),
      h(`path.stroke.${name}`, { d: `M${line(name)}` }),
    ]),
    points.map((point, index) =>
      h("rect", { x: x(index - 0.5), width: x(1), y: 0, height: 100 }, h("title", described(point))),
    ),
  );
}

export function bar(area) {
  const total = Math.max(area.open + area.done, 1);
  const part = (name, value) => h(`rect.${name}`, { width: `${(100 * value) / total}%`, height: "100%" });
  const parts = [part("done", area.done), part("tested", area.tested), part("e2e", area.e2e_tested)];
  return h("svg.bar", { "aria-hidden": "true" }, parts);
}

export function day(point) {
  const moment = new Date(point.day);
  const year = moment.getUTCFullYear() === new Date().getUTCFullYear() ? undefined : "numeric";
  return moment.toLocaleDateString([], { year, month: "short", day: "numeric", timeZone: "UTC" });
}
