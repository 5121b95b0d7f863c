// Keeps a lead's buttons on what they were aimed at, and asks before an undo.

import { byId, headers, make, on } from "./dom.js";
import { hold } from "./live.js";

/** The button that the pointer is on, until it leaves. */
let pointedAt = /** @type {HTMLElement | null} */ (null);

/**
 * Holds redraws back once the pointer is on a button (data-steady), so that another row's cannot slide beneath it.
 * A press or a key ends that, and so does time, since the pointer may only have been left there.
 * @param {HTMLElement} button
 */
function steady(button) {
  if (button === pointedAt) return;
  pointedAt = button;
  const over = new AbortController();
  const release = () => over.abort();
  hold(new Promise((resume) => over.signal.addEventListener("abort", resume)));
  setTimeout(release, 30_000);
  for (const type of ["click", "keydown"]) document.addEventListener(type, release, { signal: over.signal });
  const leave = () => {
    pointedAt = null;
    release();
  };
  button.addEventListener("pointerleave", leave, { once: true });
}

/**
 * The second click of a double click lands on whatever the first one brought under the pointer.
 * @param {MouseEvent} event
 */
function dropSecondClick(event) {
  if (event.detail < 2 || !(event.target instanceof Element) || !event.target.closest("[data-steady], dialog button")) return;
  event.preventDefault();
  event.stopImmediatePropagation();
}

/**
 * Shows what the server says that an undo would do.
 * @param {HTMLElement} button
 */
async function askToUndo(button) {
  const dialog = /** @type {HTMLDialogElement} */ (byId("undo"));
  const response = await fetch(button.dataset.undo ?? "", { headers }).catch(() => null);
  const page = new DOMParser().parseFromString((await response?.text().catch(() => "")) ?? "", "text/html");
  if (dialog.open) return; // It is about a commit that was chosen meanwhile.
  dialog.replaceChildren(page.getElementById("undo-form") ?? noAnswer());
  dialog.showModal();
}

function noAnswer() {
  const close = make("button", "button", "Close");
  close.dataset.close = "";
  const heading = Object.assign(make("h2", "", "Nothing was undone"), { id: "undo-title" });
  return make("div", "stack", heading, make("p", "", "The server did not say what an undo would do. Reload the page to see why."), make("div", "actions", close));
}

export function handleOversight() {
  document.addEventListener("click", dropSecondClick, true);
  on("pointermove", "[data-steady]", steady);
  on("click", "[data-undo]", askToUndo);
}
