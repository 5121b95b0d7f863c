// Moves among tasks, and moves tasks among statuses, by pointer and by keyboard.

import { all, byId, on, one, setting } from "./dom.js";
import { send, showRefusal } from "./forms.js";
import { hold } from "./live.js";
import { step } from "./order.js";
import { act, asSeen, askStatus, choiceOf, selectNone } from "./selection.js";

/**
 * Moves a card at once, unless its new status comes with a question.
 * @param {HTMLElement} card
 * @param {Element | null | undefined} column
 */
function move(card, column) {
  const status = column?.getAttribute("data-column");
  if (!column || !status || !choiceOf(status) || status === card.dataset.status) return;
  if (choiceOf(status)?.dataset.question) return askStatus([card], status);
  const values = { ...asSeen([card]), status };
  card.dataset.status = status;
  one("ul", column)?.prepend(card);
  one(".row-title", card)?.focus();
  // The rules may have a question after all.
  send("/tasks/status", values, (refused) => {
    const back = document.getElementById(card.id);
    if (!back || one("dialog[open]") || !["reason", "closure_note"].includes(refused.error?.field ?? "")) return false;
    askStatus([back], status);
    showRefusal(/** @type {HTMLFormElement} */ (byId("status")), refused, values);
    return true;
  });
}

/** The keys that act on the task that has the focus, or on the page's own. */
export const actionKeys = new Map(Object.entries({ s: "status", e: "rename", m: "move", Delete: "delete" }));

function handleDragging() {
  /** @type {HTMLElement | null} */
  let dragged = null;
  /** @param {HTMLElement} [target] */
  const aim = (target) => all(".column").forEach((column) => column.classList.toggle("target", column === target));
  on("dragstart", ".card[draggable=true]", (card, event) => {
    dragged = card;
    event.dataTransfer?.setData("text/plain", card.dataset.task ?? "");
    hold(new Promise((resume) => card.addEventListener("dragend", resume, { once: true })));
  });
  for (const type of /** @type {const} */ (["dragenter", "dragover"])) {
    on(type, ".column", (column, event) => {
      if (!dragged) return;
      event.preventDefault();
      aim(column);
    });
  }
  /** @type {HTMLElement | null} */
  let dropped = null;
  on("drop", ".column", (column, event) => {
    event.preventDefault();
    dropped = column;
  });
  // The card moves only now: some browsers never end the drag of an element that has left its place.
  on("dragend", ".card", (card) => {
    aim();
    move(card, dropped);
    dragged = dropped = null;
  });
}

/**
 * @param {HTMLElement} card
 * @param {number} direction
 * @param {boolean} carry takes the card along
 */
function sideways(card, direction, carry) {
  const columns = all(".column");
  const from = columns.findIndex((column) => column.contains(card));
  if (carry) return move(card, columns[from + direction]);
  const onward = direction > 0 ? columns.slice(from + 1) : columns.slice(0, from).reverse();
  const titles = onward.map((column) => all(".row-title", column)).find((some) => some.length > 0) ?? [];
  titles[Math.min(all(".card", columns[from]).indexOf(card), titles.length - 1)]?.focus();
}

/**
 * Acts on a key pressed in a row or a card, and reports whether it meant something.
 * @param {HTMLElement} item
 * @param {KeyboardEvent} event
 */
function press(item, { key, shiftKey }) {
  if (key.length === 1 && setting("no-keys")) return false;
  const down = { ArrowDown: 1, j: 1, ArrowUp: -1, k: -1 }[key];
  const right = { ArrowRight: 1, ArrowLeft: -1 }[key];
  const action = actionKeys.get(key);
  if (shiftKey && (down || right) && item.matches(".row[draggable=true]")) {
    step(item, key);
  } else if (down) {
    const titles = all("a.row-title", item.closest(".column") ?? document);
    titles[titles.findIndex((title) => item.contains(title)) + down]?.focus();
  } else if (right && item.matches(".card")) {
    sideways(item, right, shiftKey);
  } else if (right) {
    const twisty = one(`.twisty[aria-expanded="${right < 0}"]`, item);
    if (twisty) twisty.click();
    else if (right < 0) item.closest("li li")?.parentElement?.closest("li")?.querySelector("a")?.focus();
  } else if (action && item.dataset.task) {
    act(action, item);
  } else if (key === "x") {
    one(".pick", item)?.click();
  } else if (key === "Escape") {
    selectNone();
  } else {
    return false;
  }
  return true;
}

export function handleTasks() {
  on("keydown", ".row, .card", (item, event) => {
    if (!(/** @type {Element} */ (event.target).matches(".field")) && !event.ctrlKey && !event.metaKey && !event.altKey && press(item, event)) event.preventDefault();
  });
  handleDragging();
}
