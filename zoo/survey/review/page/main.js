// The three views, the keys and buttons that they share, and who is reviewing.

import { Connection, json } from "./connection.js";
import { $, ask, toast } from "./dom.js";
import { Judging } from "./judging.js";
import { forget } from "./loading.js";
import { Panels } from "./panels.js";
import { Recall } from "./recall.js";
import { look } from "./viewer.js";

const STEP_PX = 80, ZOOM_STEP = 1.5;
const ARROWS = { arrowleft: [-1, 0], arrowright: [1, 0], arrowup: [0, -1], arrowdown: [0, 1] };
const KEYS = {
  o: "outline", e: "enhance", f: "fit", v: "nextView", "?": "help",
  "+": "zoomIn", "=": "zoomIn", "-": "zoomOut",
};
const setup = await json("api/setup");

const app = {
  taxa: setup.taxa,
  farewell: ["Your review is complete", "Stop zoo review with Ctrl+C. Then zoo precision gives the figures."],
  learn: (taxon) => taxon && !app.taxa.includes(taxon) && app.taxa.push(taxon),
  openRecall: () => app.views.recall.next.length && open("recall"),
  setOutline(on) {
    look.outline = on;
    $("[data-action=outline]").ariaPressed = on;
    app.view.viewers.forEach((viewer) => viewer.draw());
  },
};
app.views = { judging: new Judging(app), recall: new Recall(app), panels: new Panels() };

function open(name) {
  for (const [each, view] of Object.entries(app.views)) {
    view.section.hidden = each !== name;
    $(`[data-view=${each}]`).ariaCurrent = each === name;
  }
  sessionStorage.view = name;
  app.view = app.views[name];
  app.view.viewers.forEach((viewer) => viewer.reload()); // Enhance may have changed meanwhile
  if (app.state || name === "panels") app.view.present();
}

function onState(state) {
  if (app.state && state.run !== app.state.run) {
    forget(); // the server started again, perhaps on a survey that has changed
    Object.values(app.views).forEach((view) => view.reset());
  }
  if (state.unusable > (app.state?.unusable ?? 0)) {
    toast(`Photos that cannot be shown, and are left out: ${state.unusable}. zoo review names them.`, 8);
  }
  app.state = state;
  $("#blind").textContent = state.blind ? "Blind" : "Not blind";
  // Each view's closing words depend on the other's count.
  Object.assign(app.views.recall, { done: state.recall.done, total: state.recall.total });
  app.views.judging.update(state.judging);
  app.views.recall.update(state.recall);
}

async function askName() {
  const { reviewers } = await json("api/setup");
  return ask("Who is reviewing?", { choices: reviewers, limit: 100, required: true });
}

function setName(name) {
  $("#reviewer").textContent = sessionStorage.reviewer = name;
  return name;
}

const actions = {
  outline: () => app.setOutline(!look.outline),
  enhance() {
    $("[data-action=enhance]").ariaPressed = look.enhanced = !look.enhanced;
    app.view.viewers.forEach((viewer) => viewer.reload());
  },
  fit: () => app.view.viewer?.toggleFit(),
  zoomIn: () => app.view.viewer?.nudge(0, 0, ZOOM_STEP),
  zoomOut: () => app.view.viewer?.nudge(0, 0, 1 / ZOOM_STEP),
  help: () => $("#help").showModal(),
  nextView() {
    const names = Object.keys(app.views);
    open(names[(names.indexOf(sessionStorage.view) + 1) % names.length]);
  },
  async rename() {
    app.connection.reviewer = setName(await askName());
    app.views.judging.notes.clear();
    for (const view of Object.values(app.views)) Object.assign(view, { recent: [] }).reset();
    app.connection.refresh();
  },
};
const act = (name) => (app.view.actions[name] ?? actions[name])?.();

function onKey(event) {
  const key = event.key.toLowerCase(), held = event.ctrlKey || event.metaKey || event.altKey;
  const pressesButton = event.target.matches("button") && ["enter", " "].includes(key);
  if ($("dialog[open]") || pressesButton || (held && key !== "z")) return;
  const name = app.view.keys[key] ?? KEYS[key], arrow = ARROWS[key];
  if (name || arrow) event.preventDefault();
  if (arrow) {
    const [across, down] = arrow.map((sign) => sign * STEP_PX);
    if (app.view.steer) app.view.steer(across, down);
    else app.view.viewer?.nudge(-across, -down);
  } else if (name && (!event.repeat || name.startsWith("zoom"))) {
    act(name); // a key that is held down gives one verdict, not twenty
  }
}

function onClick(event) {
  const button = event.target.closest("[data-action], [data-view]");
  if (!button) return;
  if (event.detail) button.blur(); // or Enter and Space would press it again
  if (button.dataset.view) open(button.dataset.view);
  else act(button.dataset.action);
}

const reviewer = setName(sessionStorage.reviewer || setup.reviewer || (await askName()));
open(sessionStorage.view ?? "judging");
app.connection = new Connection(reviewer, onState, (reason) => toast(`Not saved. ${reason}`, 10));
addEventListener("keydown", onKey);
addEventListener("click", onClick);
