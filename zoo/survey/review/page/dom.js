// Everything from the survey reaches the page through textContent or a canvas, never as HTML.

export const $ = (selector, within = document) => within.querySelector(selector);

export function element(tag, text = "", properties = {}) {
  return Object.assign(document.createElement(tag), { textContent: text }, properties);
}

let toastTimer;
export function toast(text, seconds = 3) {
  $("#toast").textContent = text;
  clearTimeout(toastTimer);
  if (text) toastTimer = setTimeout(toast, 1000 * seconds, "");
}

/** Covers a view's photo with a title, a sentence and perhaps a button. No title uncovers it. */
export function cover(section, title, text, button) {
  const message = $(".message", section);
  message.hidden = !title;
  section.classList.toggle("idle", Boolean(title));
  message.replaceChildren(element("h1", title), element("p", text));
  if (button) {
    const control = element("button");
    control.dataset.action = "proceed";
    control.append(element("kbd", "Enter"), button);
    message.append(control);
  }
}

const SHOWN_CHOICES = 8;

/** "ac pal" finds Acropora palmata. */
function matching(choices, typed) {
  const starts = typed.toLowerCase().split(/\s+/).filter(Boolean);
  const fits = (choice) => {
    const words = choice.toLowerCase().split(/[\s_]+/);
    return starts.every((start) => words.some((word) => word.startsWith(start)));
  };
  return choices.filter(fits).slice(0, SHOWN_CHOICES);
}

/** Resolves to the text or the choice, or to null if it is cancelled. */
export function ask(question, { choices = [], value = "", limit = 200, required, complete } = {}) {
  const dialog = $("#ask"), input = $("input", dialog), list = $("#choices");
  let offered = [], selected = -1;
  const mark = () =>
    [...list.children].forEach((each, index) => (each.ariaSelected = index === selected));
  return new Promise((resolve) => {
    const finish = (answer) => {
      if (required && !answer) return;
      dialog.onclose = null;
      dialog.close();
      document.activeElement.blur();
      resolve(answer);
    };
    input.oninput = () => {
      const typed = input.value.trim();
      offered = matching(choices, typed);
      const exact = offered.findIndex((each) => each.toLowerCase() === typed.toLowerCase());
      selected = exact;
      const isNew = complete && typed && exact < 0;
      if (isNew) {
        offered.push(typed);
        selected = 0;
      }
      list.replaceChildren(
        ...offered.map((each) => element("button", each, { type: "button", onclick: () => finish(each) })),
      );
      if (isNew) list.lastChild.textContent = `“${typed}”, as typed`;
      mark();
    };
    input.onkeydown = (event) => {
      const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (!step || !offered.length) return;
      event.preventDefault();
      selected = Math.max(0, Math.min(offered.length - 1, selected + step));
      mark();
    };
    $("form", dialog).onsubmit = (event) => {
      event.preventDefault();
      finish(event.submitter?.id === "cancel" ? null : (offered[selected] ?? input.value.trim()));
    };
    dialog.oncancel = (event) => {
      event.preventDefault();
      finish(null);
    };
    // A second Escape closes a dialog whatever its page says.
    dialog.onclose = () => dialog.open || (required ? dialog.showModal() : resolve(null));
    $("label span", dialog).textContent = question;
    $("#cancel").hidden = Boolean(required);
    dialog.classList.toggle("beside", !required);
    Object.assign(input, { value, maxLength: limit });
    input.oninput();
    dialog.showModal();
    input.select();
  });
}
