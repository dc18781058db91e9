// Drawing the current view, and drawing it again when the address, the board or the user asks for that.

import { addressOf, ask, download, forget } from "./api.js";
import { h, patch } from "./dom.js";
import { frame, SECTIONS } from "./frame.js";
import { problem } from "./parts.js";
import { currentRoute, link } from "./route.js";
import { board } from "./views/board.js";
import { changes } from "./views/changes.js";
import { job, jobs } from "./views/jobs.js";
import { overview } from "./views/overview.js";
import { rows } from "./views/rows.js";
import { task } from "./views/task.js";
import { wall } from "./views/wall.js";

const VIEWS = new Map(Object.entries({ overview, board, task, changes, rows, jobs, job, wall }));
const MILLISECONDS_AFTER_TYPING = 150;
const MILLISECONDS_BEFORE_RECONNECTING = 2000;
const main = document.getElementById("view");
const state = { boards: [], jobs: false, pages: 1, paused: false, connected: true, versions: {} };
const endOfList = new IntersectionObserver((seen) => seen.some((one) => one.isIntersecting) && ACTIONS.more(), {
  rootMargin: "400px",
});
let events, typing, drawing, outdated;

// One at a time, so that a board which changes faster than it can be drawn is still drawn.
async function draw() {
  outdated = true;
  if (drawing) return;
  drawing = true;
  try {
    while (outdated) {
      outdated = false;
      await drawOnce();
    }
  } finally {
    drawing = false;
  }
}

async function drawOnce() {
  const address = location.hash;
  const { view, params } = currentRoute();
  const content = await contentOf(view, params).catch((error) => problem(error.message));
  if (address !== location.hash) return;
  document.body.dataset.view = view;
  drawFrame();
  patch(main, [h("div.view", { "data-key": `${view} ${params.board} ${params.id}` }, content)]);
  document.title = `${main.querySelector("h1")?.textContent ?? "Error"} · copair`;
  endOfList.disconnect();
  main.querySelectorAll("[data-action=more]").forEach((button) => endOfList.observe(button));
}

async function contentOf(view, params) {
  Object.assign(state, await ask("boards"));
  if (!VIEWS.has(view)) throw new Error(`There is no view "${view}".`);
  const id = params.board ?? state.boards[0].id;
  const name = state.boards.find((one) => one.id === id)?.name;
  return VIEWS.get(view)({ board: id, name, params, pages: state.pages });
}

function drawFrame() {
  patch(document.getElementById("frame"), frame(state, currentRoute()));
}

// A browser allows few connections to one address, so a tab that is paused or hidden gives its own up.
function listen() {
  events?.close();
  if (state.paused || document.hidden) return;
  const stream = (events = new EventSource(addressOf("events")));
  stream.onopen = () => {
    state.connected = true;
    forget();
    draw();
  };
  stream.onerror = () => {
    state.connected = false;
    drawFrame();
    stream.close();
    setTimeout(() => events === stream && listen(), MILLISECONDS_BEFORE_RECONNECTING);
  };
  stream.onmessage = ({ data }) => {
    const versions = JSON.parse(data);
    const changed = Object.keys({ ...state.versions, ...versions }).filter((id) => versions[id] !== state.versions[id]);
    state.versions = versions;
    changed.forEach((id) => forget(id));
    if (changed.length) draw();
  };
}

const ACTIONS = {
  skip: () => main.focus(),
  export(click) {
    click.preventDefault();
    download("export", "copair-export.json").catch((error) => patch(main, [problem(error.message)]));
  },
  more() {
    endOfList.disconnect();
    state.pages += 1;
    draw();
  },
  pause() {
    state.paused = !state.paused;
    listen();
    drawFrame();
  },
  theme() {
    const isDark = matchMedia("(prefers-color-scheme: dark)").matches;
    const now = document.documentElement.dataset.theme ?? (isDark ? "dark" : "light");
    localStorage.theme = document.documentElement.dataset.theme = now === "dark" ? "light" : "dark";
  },
};

function filter({ name, value }) {
  const { view, params } = currentRoute();
  if (name === "board") {
    location.hash = link(SECTIONS.some((one) => one.view === view) ? view : "overview", { board: value });
  } else {
    history.replaceState(null, "", link(view, { ...params, [name]: value }));
    state.pages = 1;
    draw();
  }
}

function onKey({ key, target, ctrlKey, metaKey, altKey }) {
  if (ctrlKey || metaKey || altKey || target.matches("input, select")) return false;
  const section = SECTIONS.filter((one) => one.view !== "jobs" || state.jobs)[Number(key) - 1];
  if (section) location.hash = link(section.view);
  else if (key === "p") ACTIONS.pause();
  else if (key === "/" && main.querySelector("input")) main.querySelector("input").focus();
  else if (key === "/") location.hash = link("board");
  else if (key === "Escape" && currentRoute().view === "wall") location.hash = link("overview");
  else if (key === "j" || key === "k") {
    const links = [...main.querySelectorAll("a.row")];
    links[Math.max(links.indexOf(document.activeElement) + (key === "j" ? 1 : -1), 0)]?.focus();
  } else return false;
  return true;
}

addEventListener("keydown", (event) => onKey(event) && event.preventDefault());
addEventListener("click", (click) => ACTIONS[click.target.closest("[data-action]")?.dataset.action]?.(click));
addEventListener("input", ({ target }) => {
  clearTimeout(typing);
  if (target.matches("select")) [...main.querySelectorAll("input"), target].forEach(filter);
  else typing = setTimeout(filter, MILLISECONDS_AFTER_TYPING, target);
});
addEventListener("hashchange", () => {
  clearTimeout(typing);
  state.pages = 1;
  if (main.contains(document.activeElement)) main.focus({ preventScroll: true });
  scrollTo(0, 0);
  draw();
});
document.addEventListener("visibilitychange", listen);
setInterval(() => state.paused || !state.connected || draw(), 30_000); // "5 min ago" goes stale by itself

if (localStorage.theme) document.documentElement.dataset.theme = localStorage.theme;
draw();
listen();
