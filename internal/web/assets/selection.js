// Selects tasks, and opens the dialogs that act on one task or on several.

import { all, byId, field, headers, make, on, one } from "./dom.js";
import { openDialog } from "./forms.js";
import { dismiss } from "./messages.js";

/** @type {Set<string>} */
const selected = new Set();

/** @param {HTMLElement} element */
const itemOf = (element) => /** @type {HTMLElement} */ (element.closest("[data-task]"));

/** @param {HTMLElement} element */
const idOf = (element) => itemOf(element).dataset.task ?? "";

/** @param {HTMLElement} item */
const titleIn = (item) => one(".row-title, h1", item);

/** Gives a row or a card for each selected task, in the order of the page. */
const selection = () => [...new Map(all(".pick:checked").map((box) => [idOf(box), itemOf(box)])).values()];

/** Shows the selection. A task that is no longer in view leaves it, so that nothing unseen is changed. */
function show() {
  const boxes = /** @type {HTMLInputElement[]} */ (all(".pick"));
  const shown = new Set(boxes.map(idOf));
  for (const id of selected) if (!shown.has(id)) selected.delete(id);
  for (const box of boxes) box.checked = selected.has(idOf(box));
  one("#selected")?.replaceChildren(`${selected.size} selected`);
  one("#selection-rename")?.toggleAttribute("hidden", selected.size !== 1);
}

export function selectNone() {
  selected.clear();
  show();
}

/** The ID of the box that was last pressed, from which Shift selects a range. */
let anchor = "";

/**
 * @param {HTMLElement} box
 * @param {boolean} ranged
 */
function pick(box, ranged) {
  const boxes = all(".pick", box.closest(".column") ?? document);
  const [from, to] = [ranged ? boxes.findIndex(({ id }) => id === anchor) : -1, boxes.indexOf(box)];
  for (const other of from < 0 ? [box] : boxes.slice(Math.min(from, to), Math.max(from, to) + 1)) {
    if (box.matches(":checked")) selected.add(idOf(other));
    else selected.delete(idOf(other));
  }
  anchor = box.id;
  dismiss(); // Its Undo would lie over the next boxes.
  show();
}

/**
 * Gives the fields by which a form names tasks.
 * @param {HTMLElement[]} items rows, cards or the page's heading
 */
export const addressOf = (items) => ({ tag: byId("page").dataset.tag ?? "", task_id: items.map(idOf).join("/") });

/**
 * Gives the same with the statuses that the page shows, for the server to check.
 * @param {HTMLElement[]} items
 */
export const asSeen = (items) => ({ ...addressOf(items), seen_status: items.map((item) => item.dataset.status).join("/") });

/**
 * Opens a dialog, and names in it the tasks that it is about.
 * @param {string} id
 * @param {HTMLElement[]} items
 * @param {Record<string, string>} [values]
 */
function openAbout(id, items, values) {
  openDialog(id, { ...asSeen(items), ...values });
  const title = (/** @type {HTMLElement} */ item) => titleIn(item)?.textContent ?? "";
  one("[data-about]", byId(id))?.replaceChildren(items.length > 1 ? `${items.length} tasks` : title(items[0]));
  const lines = items.flatMap((item) => {
    const subtasks = id === "delete" ? Number(item.dataset.subtasks ?? 0) : 0;
    const facts = [subtasks && `with ${subtasks} subtask${subtasks > 1 ? "s" : ""}`, item.dataset.holder && `held by ${item.dataset.holder}`].filter(Boolean);
    return items.length > 1 || facts.length ? [make("li", "", title(item), " ", make("span", "meta", facts.join(", ")))] : [];
  });
  one(".subjects", byId(id))?.replaceChildren(...lines);
}

/** @param {string} status */
export const choiceOf = (status) => /** @type {HTMLInputElement | null} */ (one(`#status [name=status][value="${status}"]`));

/** Shows the field for a reason if the chosen status comes with a question. A refusal may show it for any other. */
function showQuestion() {
  const choice = one("#status :checked");
  const question = choice?.dataset.question ?? "";
  const label = byId("status-why");
  label.hidden = !question;
  label.firstElementChild?.replaceChildren(question || (choice === choiceOf("review") && choiceOf("completed")?.dataset.question) || "Why?");
  one("textarea", label)?.toggleAttribute("disabled", !question);
}

/**
 * Opens the status dialog.
 * @param {HTMLElement[]} items
 * @param {string} [status] the one to offer, if not their own
 */
export function askStatus(items, status) {
  const own = items.every((item) => item.dataset.status === items[0].dataset.status) ? items[0].dataset.status : "";
  if (!one("#status")) return;
  openAbout("status-dialog", items);
  const choice = choiceOf(status ?? own ?? "");
  if (choice) choice.checked = true;
  showQuestion();
  (status && choice?.dataset.question ? one("#status textarea") : (choice ?? one("#status [name=status]")))?.focus();
}

/**
 * Opens a field over the task's title.
 * @param {HTMLElement[]} items
 */
function rename([item]) {
  const [shown, dialog] = [/** @type {HTMLElement} */ (titleIn(item)), byId("retitle")];
  const title = shown.textContent ?? "";
  shown.scrollIntoView({ block: "nearest" });
  openDialog("retitle", { ...addressOf([item]), title, seen_title: title });
  const { left, top } = shown.getBoundingClientRect();
  dialog.style.setProperty("--left", `${left}px`);
  dialog.style.setProperty("--top", `${top}px`);
  dialog.querySelector("input.field")?.select();
}

/** @param {HTMLElement[]} items */
function askToDelete(items) {
  const counts = items.map((item) => item.dataset.subtasks ?? "0");
  openAbout("delete", items, { seen_subtasks: counts.join("/"), recursive: `${counts.some((count) => count !== "0")}` });
  // A task's own page has nothing left to show.
  const [form, above] = [byId("delete-form"), all(".crumbs a", items[0]).at(-1)?.getAttribute("href")];
  if (above) form.dataset.then = above;
  else delete form.dataset.then;
}

/** @type {Record<string, (items: HTMLElement[]) => void>} */
const actions = {
  status: (items) => askStatus(items),
  change: (items) => openAbout("change", items),
  move: (items) => openAbout("move", items),
  delete: askToDelete,
  rename,
};

/**
 * Acts on a task or, if it is selected, on the selection.
 * @param {string} action
 * @param {HTMLElement} item
 */
export function act(action, item) {
  if (one("#status")) actions[action](action !== "rename" && one(".pick:checked", item) ? selection() : [item]);
}

let asking = 0;

/**
 * Offers the tasks that the list's own search finds for what is typed.
 * @param {HTMLInputElement} input
 */
async function suggestTasks({ value, list, form }) {
  const turn = ++asking;
  await new Promise((resume) => setTimeout(resume, 150));
  if (turn !== asking || !form) return;
  const response = await fetch(`/tasks?${new URLSearchParams({ tag: field(form, "tag")?.value ?? "", q: value })}`, { headers }).catch(() => null);
  const found = new DOMParser().parseFromString((await response?.text()) ?? "", "text/html");
  const titles = new Map(all(".row[data-task]:not([data-context])", found).map((row) => [idOf(row), titleIn(row)?.textContent]));
  for (const id of field(form, "task_id")?.value.split("/") ?? []) titles.delete(id);
  if (turn === asking) list?.replaceChildren(...Array.from(titles, ([id, title]) => new Option(`${title} · ${id}`, id)));
}

export function handleSelection() {
  document.addEventListener("redrawn", show);
  addEventListener("pageshow", show);
  on("click", ".pick", (box, event) => pick(box, event.shiftKey));
  on("click", "#select-none", selectNone);
  on("click", "#select-all", () => {
    for (const box of all(".pick")) if (!box.closest("[data-context]")) selected.add(idOf(box));
    show();
  });
  on("click", "[data-ask]", (button) => askStatus([itemOf(button)]));
  on("click", "[data-act]", (button) => actions[button.dataset.act ?? ""](button.closest("#selection") ? selection() : [byId("head")]));
  on("change", "#status [name=status]", showQuestion);
  for (const type of /** @type {const} */ (["focusin", "input"])) {
    on(type, "#move [name=other]", (input) => suggestTasks(/** @type {HTMLInputElement} */ (input)));
  }
}
