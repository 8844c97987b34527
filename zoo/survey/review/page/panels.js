// The original beside each model's outlines, photo by photo. The views move together.

import { json } from "./connection.js";
import { $, element, toast } from "./dom.js";
import { namedOutlines } from "./drawing.js";
import { Viewer } from "./viewer.js";

export class Panels {
  keys = { p: "previous", n: "next", pageup: "previous", pagedown: "next" };
  actions = { previous: () => this.turnTo(this.index - 1), next: () => this.turnTo(this.index + 1) };
  section = $("#panels");
  viewers = [];
  index = 0;
  total = 1;

  constructor() {
    new ResizeObserver(() => this.arrange()).observe($("#grid"));
  }

  get viewer() {
    return this.viewers[0];
  }

  present() {
    return this.turnTo(this.index);
  }

  reset() {
    this.index = 0;
  }

  async turnTo(wanted) {
    const index = (this.index = Math.max(0, Math.min(this.total - 1, wanted)));
    try {
      const { models, total, ...scene } = await json(`api/panels/${index}`);
      if (index !== this.index) return;
      Object.assign(this, { total, frame: scene.frame });
      Object.assign($("#progress"), { max: total, value: index + 1 });
      $(".file", this.section).textContent = `${index + 1} of ${total}: ${scene.image}`;
      const panels = [{ title: "Original", outlines: [] }, ...models];
      for (const each of models) each.title += `: ${each.outlines.length} found`;
      $("#grid").replaceChildren();
      this.viewers = panels.map((panel) => this.add(panel));
      this.arrange();
      await Promise.all(this.viewers.map((viewer) => viewer.show(scene)));
      this.section.dataset.shown = index;
    } catch (error) {
      toast(error.message, 8);
    }
  }

  add({ title, outlines }) {
    const figure = element("figure"), canvas = element("canvas");
    figure.append(canvas, element("figcaption", title));
    $("#grid").append(figure);
    return new Viewer(canvas, {
      decorate: (context, viewer) => namedOutlines(context, viewer, outlines),
      onMove: (view) => this.viewers.forEach((each) => each.moveTo(view)),
    });
  }

  /** In as many columns as show the photo largest. */
  arrange() {
    if (!this.frame) return;
    const grid = $("#grid"), count = this.viewers.length, [left, top, right, bottom] = this.frame;
    const zoom = (columns) =>
      Math.min(
        grid.clientWidth / columns / (right - left),
        grid.clientHeight / Math.ceil(count / columns) / (bottom - top),
      );
    const [best] = this.viewers.map((_, index) => index + 1).sort((a, b) => zoom(b) - zoom(a));
    grid.style.setProperty("--columns", best);
  }
}
