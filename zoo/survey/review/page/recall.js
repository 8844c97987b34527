// Whole photos, on which the reviewer marks what the model missed.

import { $, ask } from "./dom.js";
import { label, namedOutlines, stroke } from "./drawing.js";
import { Queue } from "./queue.js";

const PINK = "#ff7ad9", MARK_PX = 11;

export class Recall extends Queue {
  keys = { enter: "done", " ": "markAtCross", t: "pickTaxon", z: "undo", backspace: "undo" };
  actions = {
    done: () => this.complete(),
    markAtCross: () => this.cross && this.toggle(...this.cross),
    pickTaxon: () => this.pickTaxon(),
    undo: () => this.undo(),
  };
  marks = {}; // by photo
  taxon = "";
  cross = null;

  constructor(app) {
    super(app, "recall", {
      decorate: (context, viewer) => this.decorate(context, viewer),
      onTap: (x, y) => this.toggle(x, y),
    });
  }

  get here() {
    return (this.marks[this.current] ??= []);
  }

  update(state) {
    const before = JSON.stringify(this.here);
    this.marks = state.marks;
    if (JSON.stringify(this.here) !== before) this.viewer.draw();
    super.update(state);
  }

  decorate(context, viewer) {
    namedOutlines(context, viewer, viewer.scene.outlines);
    for (const mark of this.here) {
      const [x, y] = viewer.onCanvas(mark.x, mark.y), ring = new Path2D();
      ring.arc(x, y, MARK_PX, 0, 2 * Math.PI);
      stroke(context, ring, PINK, 3);
      if (mark.taxon) label(context, mark.taxon, x, y + MARK_PX + 4, PINK);
    }
    if (this.cross) {
      const [x, y] = viewer.onCanvas(...this.cross);
      stroke(context, new Path2D(`M${x - 16} ${y}h32M${x} ${y - 16}v32`), "#fff", 1.5);
    }
  }

  /** The arrows move a cross here, and the view follows it. */
  steer(across, down) {
    if (!this.shown) return;
    if (!this.viewer.view) return;
    const { viewer } = this, { x, y, zoom } = viewer.view, [left, top, right, bottom] = this.shown.frame;
    const from = this.cross ?? [x, y], step = 0.25 / zoom;
    this.cross = [
      Math.max(left, Math.min(right - 1, from[0] + across * step)),
      Math.max(top, Math.min(bottom - 1, from[1] + down * step)),
    ];
    viewer.moveTo({ zoom, x: this.cross[0], y: this.cross[1] });
  }

  toggle(x, y) {
    if (!this.ready) return;
    const reach = (MARK_PX + 3) / this.viewer.view.zoom, [left, top, right, bottom] = this.shown.frame;
    const near = this.here.find((mark) => Math.hypot(mark.x - x, mark.y - y) < reach);
    if (near) return this.save(near, true);
    if (x < left || x >= right || y < top || y >= bottom) return;
    this.save({ name: crypto.randomUUID(), x, y, taxon: this.taxon }, false);
  }

  save(mark, removed) {
    this.marks[this.current] = removed ? this.here.filter((each) => each !== mark) : [...this.here, mark];
    this.app.connection.send(`api/recall/${this.current}/marks`, { ...mark, removed });
    this.viewer.draw();
    this.summarise();
  }

  async pickTaxon() {
    const options = { choices: this.app.taxa, complete: true };
    const taxon = await ask("The taxon of your next marks, or none", options);
    if (taxon === null) return;
    this.app.learn((this.taxon = taxon));
    this.summarise();
  }

  complete() {
    if (!this.ready) return;
    this.app.connection.send(`api/recall/${this.current}`, { done: true });
    this.finish({});
  }

  undo() {
    if (this.ready && this.here.length) return this.save(this.here.at(-1), true);
    const last = this.reopen();
    if (last) this.app.connection.send(`api/recall/${last.id}`, { done: false });
  }

  describe() {
    this.cross = null;
    this.viewer.draw();
    this.summarise();
  }

  summarise() {
    $("#missed").textContent = `${this.here.length} missed`;
    $("#brush").textContent = this.taxon ? `Marking ${this.taxon}` : "Name the taxon";
  }

  closing() {
    const { judging } = this.app.views, left = judging.total - judging.done;
    if (!left) return this.app.farewell;
    return ["No photo is left to search", `Detections that still need your verdict: ${left}.`];
  }
}
