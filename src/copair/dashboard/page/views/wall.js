import { ask } from "../api.js";
import { h } from "../dom.js";
import { empty, number, words } from "../parts.js";
import { nothingReady } from "./overview.js";

const FIT_ON_A_SCREEN = 4;

export async function wall({ board, name }) {
  const data = await ask("wall", { board });
  const started = data.started.slice(0, FIT_ON_A_SCREEN);
  const rest = data.started_total - started.length;
  return [
    h("h1.wall-name", { dir: "auto" }, name),
    h(
      "div.wall",
      h(
        "section.now",
        h("h2", "Under way"),
        started.length ? h("ol", started.map(item)) : empty("Nothing is under way."),
        rest > 0 && empty(`and ${number(rest)} more`),
      ),
      h("section.then", h("h2", "Up next"), data.ready.length ? h("ol", data.ready.map(item)) : nothingReady(data)),
    ),
  ];
}

function item(task) {
  const state = task.blocked ? "blocked" : task.started && words(task.status);
  const tone = task.blocked ? "blocked" : task.status;
  const detail = [task.id, task.area, state, task.holder].filter(Boolean).join("  ·  ");
  return h("li", { "data-key": task.id, "data-tone": tone }, h("bdi", task.title), h("small", detail));
}
