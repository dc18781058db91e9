// Drawing the current view, and drawing it again when the address, the board or the user asks for that.

import { addressOf, answersWithin, ask, download, forget, lastAsked } from "./api.js";
import { h, patch, watchLazyElements } from "./dom.js";
import { frame, SECTIONS, sectionsShown } from "./frame.js";
import { problem } from "./parts.js";
import { currentRoute, link, rememberAddress } from "./route.js";
import { board } from "./views/board.js";
import { changes } from "./views/changes.js";
import { job } from "./views/job.js";
import { jobs } from "./views/jobs.js";
import { overview } from "./views/overview.js";
import { rows } from "./views/rows.js";
import { task } from "./views/task.js";
import { wall } from "./views/wall.js";

const VIEWS = new Map(Object.entries({ overview, board, task, changes, rows, jobs, job, wall }));
const MILLISECONDS_AFTER_TYPING = 150;
const MILLISECONDS_BEFORE_RECONNECTING = 2000;
const MILLISECONDS_BETWEEN_PINGS = 5000;
const MILLISECONDS_SHOWING_COPIED = 1500;
const main = document.getElementById("view");
const state = { boards: [], jobs: false, pages: 1, paused: false, connected: true, versions: {} };
const endOfList = new IntersectionObserver((seen) => seen.some((one) => one.isIntersecting) && ACTIONS.more(), {
  rootMargin: "400px",
});
const places = new Map();
let events, typing, drawing, outdated, returningTo, shownAddress;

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
  const isNewer = state.paused && lastAsked() > state.pausedAt;
  const warning = isNewer && h("p.notice", "Updates are paused, but some views were first read after the pause.");
  patch(main, [h("div.view", { "data-key": `${view} ${params.board} ${params.id}` }, warning, content)]);
  watchLazyElements(main);
  rememberAddress();
  shownAddress = address;
  if (returningTo) returnTo(returningTo);
  document.title = `${main.querySelector("h1")?.textContent ?? "Error"} · copair`;
  endOfList.disconnect();
  main.querySelectorAll("[data-action=more]").forEach((button) => endOfList.observe(button));
}

function placeNow() {
  return { pages: state.pages, top: scrollY, focused: document.activeElement.closest("main a")?.getAttribute("href") };
}

function returnTo({ top, focused }) {
  returningTo = null;
  scrollTo(0, top);
  [...main.querySelectorAll("a")].find((one) => one.getAttribute("href") === focused)?.focus({ preventScroll: true });
}

async function contentOf(view, params) {
  Object.assign(state, await ask("boards"));
  if (!VIEWS.has(view)) throw new Error(`There is no view "${view}".`);
  const id = params.board ?? state.boards[0].id;
  const name = state.boards.find((one) => one.id === id)?.name;
  return VIEWS.get(view)({ board: id, name, params, pages: state.pages, hasJobs: state.jobs });
}

function drawFrame() {
  patch(document.getElementById("frame"), frame(state, currentRoute()));
  document.getElementById("offline").hidden = state.connected || state.paused;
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

// A server that is suspended keeps its stream open, so silence there tells nothing.
async function ping() {
  if (state.paused || document.hidden || !state.connected) return;
  if (await answersWithin(MILLISECONDS_BETWEEN_PINGS)) return;
  state.connected = false;
  drawFrame();
  listen();
}

const ACTIONS = {
  async copy({ target }) {
    const code = target.previousElementSibling;
    try {
      await navigator.clipboard.writeText(code.textContent);
      target.textContent = "Copied";
      setTimeout(() => (target.textContent = "Copy"), MILLISECONDS_SHOWING_COPIED);
    } catch {
      getSelection().selectAllChildren(code);
    }
  },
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
    state.pausedAt = performance.now();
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

function onKey({ key, target, ctrlKey, metaKey, altKey, isComposing }) {
  if (target.matches("input") && !isComposing && ["Enter", "ArrowDown", "Escape"].includes(key)) {
    (main.querySelector("a.row") ?? main).focus();
    return true;
  }
  if (ctrlKey || metaKey || altKey || target.matches("input, select")) return false;
  const section = sectionsShown(state)[Number(key) - 1];
  if (section) location.hash = link(section.view);
  else if (key === "?") document.getElementById("keys").togglePopover();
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
  if (main.querySelector("a.row")) places.set(shownAddress, placeNow());
  returningTo = places.get(location.hash);
  state.pages = returningTo?.pages ?? 1;
  if (main.contains(document.activeElement)) main.focus({ preventScroll: true });
  scrollTo(0, 0);
  draw();
});
document.addEventListener("visibilitychange", listen);
setInterval(() => state.paused || !state.connected || draw(), 30_000); // "5 min ago" goes stale by itself
setInterval(ping, MILLISECONDS_BETWEEN_PINGS);

history.scrollRestoration = "manual";
if (localStorage.theme) document.documentElement.dataset.theme = localStorage.theme;
draw();
listen();
