// What the two passes share: a reviewer's queue, which moves on before the server has answered.

import { Refusal } from "./connection.js";
import { $, cover, toast } from "./dom.js";
import { record } from "./loading.js";
import { Viewer } from "./viewer.js";

const AHEAD = 3;

export class Queue {
  next = [];
  recent = [];
  done = 0;
  total = 0;
  current = null; // the id that is wanted on the screen
  shown = null; // its record, once it is there

  constructor(app, name, viewerOptions) {
    Object.assign(this, { app, name, section: $(`#${name}`) });
    this.viewer = new Viewer($("canvas", this.section), viewerOptions);
    this.viewers = [this.viewer];
  }

  /** Nothing is judged unseen, nor while it could not be saved. */
  get ready() {
    return this.shown && !this.app.connection.lost;
  }

  update({ next, recent, done, total }) {
    Object.assign(this, { next, recent, done, total });
    if (this.shown && recent.some((each) => each.id === this.current)) toast("That one was done in another tab.");
    this.present();
  }

  reset() {
    this.current = this.shown = this.ended = null;
  }

  finish(entry) {
    this.next = this.next.filter((id) => id !== this.current);
    this.recent.unshift({ id: this.current, ...entry });
    this.done += 1;
    this.present();
  }

  /** Puts the last finished one back on the screen, and returns it. */
  reopen() {
    const last = this.app.connection.lost ? null : this.recent.shift();
    if (last) {
      this.next.unshift(last.id);
      this.done -= 1;
      this.present(last.id);
    }
    return last;
  }

  async present(id = this.next.includes(this.current) ? this.current : this.next[0]) {
    $(`#${this.name}-count`).textContent = `${this.done}/${this.total}`;
    if (this.section.hidden) return;
    Object.assign($("#progress"), { max: this.total || 1, value: this.done });
    this.summarise();
    if (!id) return this.end();
    if (id !== this.current) await this.load(id);
    for (const ahead of this.shown ? this.next.slice(0, AHEAD + 1) : []) {
      if (id !== this.current) break;
      if (ahead !== id) await this.scene(ahead).then((scene) => this.viewer.prepare(scene)).catch(() => {});
    }
  }

  scene(id) {
    return record(`api/${this.name}/${id}`);
  }

  async load(id) {
    this.reset();
    this.current = id;
    this.viewer.clear();
    try {
      const scene = await this.scene(id);
      if (id !== this.current) return;
      this.app.setOutline(true);
      if (!(await this.viewer.show(scene)) || id !== this.current) return;
      cover(this.section, "");
      $(".file", this.section).textContent = scene.image;
      this.shown = scene;
      this.describe(scene);
      this.section.dataset.shown = id;
    } catch (error) {
      // The next state from the server retries it, or leaves it out if its photo is unusable.
      if (id === this.current) this.current = null;
      if (error instanceof Refusal) toast(error.message, 8);
    }
  }

  end() {
    this.current = this.shown = null;
    this.viewer.clear();
    const words = this.done < this.total ? ["Loading…"] : this.closing();
    if (String(words) !== this.ended) cover(this.section, ...words);
    this.ended = String(words);
    delete this.section.dataset.shown;
  }
}
