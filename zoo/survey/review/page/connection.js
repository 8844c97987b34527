// Sends changes in order until each is on disk, and watches that the server is there.

import { $ } from "./dom.js";

const WATCH_MS = 400, PATIENCE_MS = 4000;
const LOST = "The connection is lost. If zoo review has stopped, start it again.";
const REPLACED = "zoo review was started again at a new address. Open the one that it printed.";

/** The server answered, and said no. */
export class Refusal extends Error {}

export async function request(address, options) {
  const response = await fetch(address, options);
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({}));
  const reason = typeof detail === "string" ? detail : `The server answered ${response.status}.`;
  throw Object.assign(new Refusal(response.status === 403 ? REPLACED : reason), {
    status: response.status,
  });
}

export const json = async (address, options) => (await request(address, options)).json();

export class Connection {
  outbox = [];
  lost = false;
  #changes = 0;
  #wake = () => {};

  /** `onState` gets the server's state whenever that holds every change made here. */
  constructor(reviewer, onState, onDropped) {
    Object.assign(this, { reviewer, onState, onDropped });
    addEventListener("beforeunload", (event) => this.outbox.length && event.preventDefault());
    document.addEventListener("visibilitychange", () => this.#wake());
    this.#run();
  }

  send(address, change) {
    this.outbox.push({ address, body: JSON.stringify({ ...change, reviewer: this.reviewer }) });
    this.refresh();
    this.#show();
  }

  refresh() {
    this.#changes += 1;
    this.#wake();
  }

  async #run() {
    for (;;) {
      const changes = this.#changes;
      try {
        const state = await this.#exchange();
        this.#show("");
        if (changes === this.#changes && !this.outbox.length) this.onState(state);
      } catch (error) {
        this.#show(error instanceof Refusal ? error.message : LOST);
      }
      if (this.lost || (changes === this.#changes && !this.outbox.length)) {
        await new Promise((resolve) => setTimeout((this.#wake = resolve), WATCH_MS));
      }
    }
  }

  async #exchange() {
    const [change] = this.outbox, signal = AbortSignal.timeout(PATIENCE_MS);
    if (change) {
      const headers = { "Content-Type": "application/json" };
      try {
        const state = await json(change.address, { method: "POST", body: change.body, headers, signal });
        this.outbox.shift();
        return state;
      } catch (error) {
        if (![404, 422].includes(error.status)) throw error;
        this.outbox.shift(); // sending it again cannot help
        this.onDropped(error.message);
      }
    }
    return json(`api/state?${new URLSearchParams({ reviewer: this.reviewer })}`, { signal });
  }

  #show(trouble = this.trouble) {
    const waiting = this.outbox.length;
    this.trouble = trouble;
    this.lost = Boolean(trouble);
    const unsaved = waiting ? `Not saved yet: ${waiting}.` : "All your work so far is saved.";
    const alarm = trouble ? `${trouble} ${unsaved}` : "";
    if ($("#alarm").textContent !== alarm) $("#alarm").textContent = alarm;
    $("#alarm").hidden = !trouble;
    document.body.classList.toggle("lost", this.lost);
    const state = trouble ? "lost" : waiting ? "saving" : "saved";
    if ($("#saving").dataset.state === state) return;
    $("#saving").dataset.state = state;
    $("#saving").textContent = { lost: "Offline", saving: "Saving…", saved: "Saved" }[state];
  }
}
