// Starts the page. What it shows is all in its address: a search, a chip or an
// opened row changes the address, and the server draws the page again.

import { all, byId, on, one, remember, setting } from "./dom.js";
import { handleDrafts } from "./drafts.js";
import { handleForms, openDialog, resume } from "./forms.js";
import { layOut } from "./graph.js";
import { fillIn, follow, refresh, wake } from "./live.js";
import { handleToast } from "./messages.js";
import { handleOrdering } from "./order.js";
import { handleOversight } from "./oversight.js";
import { handlePreviews } from "./preview.js";
import { act, handleSelection } from "./selection.js";
import { actionKeys, handleTasks } from "./tasks.js";

/** @param {(query: URLSearchParams) => void} change */
function readdress(change) {
  const address = new URL(location.href);
  change(address.searchParams);
  history.replaceState(null, "", address);
  return refresh();
}

let typing = 0;

/** @param {HTMLElement} form */
function filter(form) {
  clearTimeout(typing);
  return readdress((query) => {
    for (const name of ["cursor", "more", "closed", ...all("[name]", form).map((input) => input.getAttribute("name") ?? "")]) query.delete(name);
    for (const [name, value] of new FormData(/** @type {HTMLFormElement} */ (form))) if (value) query.set(name, `${value}`);
  });
}

function handleFilters() {
  on("input", "[data-filter]", (form) => {
    clearTimeout(typing);
    typing = setTimeout(() => filter(form), 150);
  });
  on("keydown", "#search", async (form, event) => {
    if ((event.key !== "Enter" && event.key !== "ArrowDown") || event.isComposing) return;
    event.preventDefault();
    await filter(form);
    one(":is(.row:not([data-context]), .card) .row-title")?.focus();
  });
  on("submit", "[data-filter]", (form, event) => {
    event.preventDefault();
    filter(form);
  });
  on("click", "[data-toggle]", (button) => {
    const [name, value] = [button.dataset.toggle ?? "", button.getAttribute("value") ?? ""];
    readdress((query) => (query.has(name, value) ? query.delete(name, value) : query.append(name, value)));
  });
  on("click", "[data-more]", (button) => readdress((query) => query.append("more", button.dataset.more ?? "")));
}

function handleSettings() {
  for (const input of /** @type {HTMLInputElement[]} */ (all("[data-setting]"))) {
    const [name, isBox] = [input.dataset.setting ?? "", input.type === "checkbox"];
    Object.assign(input, isBox ? { checked: setting(name) !== "" } : { value: setting(name) });
    input.addEventListener("change", () => {
      remember(name, isBox && !input.checked ? "" : input.value);
      document.documentElement.dataset.theme = setting("theme");
      wake();
    });
  }
  on("click", "#menu", (button) => (button.ariaExpanded = `${button.ariaExpanded !== "true"}`));
}

function handleShortcuts() {
  on("keydown", "body", (_, event) => {
    const target = /** @type {HTMLElement} */ (event.target);
    if (event.ctrlKey || event.metaKey || event.altKey) {
      const form = event.key === "Enter" && !event.altKey && target.closest("form");
      if (!form) return;
      event.preventDefault();
      return form.requestSubmit();
    }
    if (setting("no-keys") || event.defaultPrevented || target.matches(".field") || one("dialog[open]")) return;
    const [action, own] = [actionKeys.get(event.key), one("#head[data-task]")];
    const respond =
      action && own
        ? () => act(action, own)
        : { "/": () => one("#q, [data-filter] input")?.focus(), "?": () => openDialog("settings"), c: () => openDialog("new-task") }[event.key];
    if (!respond) return;
    event.preventDefault();
    respond();
  });
}

/** Scrolls the list of documents, and not the page, to the one that is open. */
function revealChosenDocument() {
  const [list, chosen] = [one(".contents"), one(".contents [aria-current]")];
  if (list && chosen) list.scrollTop = chosen.getBoundingClientRect().top - list.getBoundingClientRect().top - list.clientHeight / 2;
}

handleForms();
handleToast();
handleDrafts();
handlePreviews();
handleSelection();
handleOrdering();
handleTasks();
handleOversight();
handleFilters();
handleSettings();
handleShortcuts();
resume();
follow();
fillIn();
await layOut(byId("page"));
revealChosenDocument();
document.documentElement.dataset.ready = "";
