// Changes the order and the parents of a tree's rows, by pointer and by keyboard.

import { all, on, one } from "./dom.js";
import { send } from "./forms.js";
import { hold } from "./live.js";
import { addressOf } from "./selection.js";

/** @typedef {Record<string, string>} Place the fields of a move */

const sortable = ".row[draggable=true]";

/** @param {Element | null | undefined} listItem */
const rowIn = (listItem) => (listItem ? one(`:scope > ${sortable}`, listItem) : null);

/** @param {HTMLElement} row */
const above = (row) => rowIn(row.parentElement?.previousElementSibling);

/** @param {HTMLElement} row */
const after = (row) => ({ after: row.dataset.task ?? "" });

/** @param {HTMLElement} row */
const under = (row) => ({ parent_id: row.dataset.task ?? "" });

/**
 * @param {HTMLElement} row
 * @returns {Place}
 */
function before(row) {
  const earlier = above(row);
  return earlier ? after(earlier) : { parent_id: row.dataset.parent ?? "", first: "true" };
}

/**
 * @param {HTMLElement} row
 * @param {Place | null | undefined} place
 */
async function put(row, place) {
  if (place && place.after !== row.dataset.task) await send("/tasks/move", { ...addressOf([row]), ...place });
}

/** @type {Promise<unknown>} */
let stepping = Promise.resolve();

/**
 * Moves a row one step. It waits for the step before, since it goes by the neighbours that the row has then.
 * @param {HTMLElement} start
 * @param {string} arrow
 */
export function step(start, arrow) {
  const id = start.parentElement?.id ?? "";
  stepping = stepping.then(() => {
    const listItem = document.getElementById(id);
    const row = rowIn(listItem);
    if (!listItem || !row) return;
    const [earlier, later, parent] = [above(row), rowIn(listItem.nextElementSibling), rowIn(listItem.parentElement?.closest("li"))];
    const places = { ArrowUp: earlier && before(earlier), ArrowDown: later && after(later), ArrowRight: earlier && under(earlier), ArrowLeft: parent && after(parent) };
    return put(row, Reflect.get(places, arrow));
  });
}

export function handleOrdering() {
  /** @type {HTMLElement | null} */
  let dragged = null;
  /** @type {Place | null} */
  let dropped = null;
  const clear = () => all("[data-drop]").forEach((row) => delete row.dataset.drop);
  on("dragstart", sortable, (row, event) => {
    dragged = row;
    event.dataTransfer?.setData("text/plain", row.dataset.task ?? "");
    hold(new Promise((resume) => row.addEventListener("dragend", resume, { once: true })));
  });
  for (const type of /** @type {const} */ (["dragenter", "dragover"])) {
    on(type, sortable, (row, event) => {
      clear();
      if (!dragged || dragged.parentElement?.contains(row)) return;
      event.preventDefault();
      const { top, height } = row.getBoundingClientRect();
      const down = (event.clientY - top) / height;
      // Below an open row come its subtasks, and not its next sibling.
      row.dataset.drop = down < 0.3 ? "before" : down > 0.7 && !row.nextElementSibling ? "after" : "under";
    });
  }
  on("dragleave", sortable, (row, { relatedTarget }) => relatedTarget instanceof Element && !relatedTarget.closest(sortable) && delete row.dataset.drop);
  on("drop", "[data-drop]", (row, event) => {
    event.preventDefault();
    dropped = Reflect.get({ before, after, under }, row.dataset.drop ?? "")(row);
  });
  on("dragend", sortable, (row) => {
    clear();
    if (dropped) one(".row-title", row)?.focus();
    put(row, dropped);
    dragged = dropped = null;
  });
}
