// Sends forms without leaving the page, and shows what the server says.

import { askAbout } from "./collisions.js";
import { all, byId, field, headers, make, on, one } from "./dom.js";
import { forgetDraft, restoreDraft } from "./drafts.js";
import { hold, refresh, refreshAround, takeBack, titleOf, unsent } from "./live.js";
import { button, dismiss, link, toast } from "./messages.js";

/**
 * @typedef {object} Outcome
 * @property {boolean} ok
 * @property {string} [message]
 * @property {string[]} [warnings]
 * @property {string} [commit]
 * @property {string} [tag]
 * @property {string} [location]
 * @property {string} [task]
 * @property {string[]} [open]
 * @property {string} [link]
 * @property {string} [key]
 * @property {{code: string, message: string, field?: string, remediation?: string[]}} [error]
 * @property {boolean} [forceable]
 * @property {import("./collisions.js").Collision[]} [collisions]
 */

/** @type {Promise<unknown>} */
let queue = Promise.resolve();

/**
 * Posts after whatever was posted before, so that quick changes keep their order.
 * @param {string} path
 * @param {Record<string, string>} values
 * @returns {Promise<Outcome>}
 */
function post(path, values) {
  const slow = setTimeout(() => toast([make("p", "", "Saving…")]), 1000);
  const unreachable = { ok: false, error: { code: "", message: "The server did not answer.", remediation: ["Check that it is running, and try again."] } };
  const outcome = queue
    .then(() => fetch(path, { method: "POST", headers, body: new URLSearchParams(values) }))
    .then((response) => response.json())
    .catch(() => unreachable)
    .finally(() => clearTimeout(slow));
  // The last change's Undo must not be taken for this one's.
  dismiss();
  hold(outcome);
  return (queue = outcome);
}

/** Gives a function that reports whether the person has left the focus where it is now. */
function markFocus() {
  const { id } = document.activeElement ?? document.body;
  return () => !one("dialog[open]") && (document.activeElement === document.body || document.activeElement?.id === id);
}

/**
 * Posts a change that has no form, and reports in the toast. If it is not
 * made, whatever the page has shown in advance is taken back.
 * @param {string} path
 * @param {Record<string, string>} values
 * @param {(refused: Outcome) => boolean} [recover] reports whether it has dealt with a refusal
 */
export async function send(path, values, recover) {
  const posted = post(path, values);
  const stayed = markFocus();
  const outcome = await posted;
  if (outcome.ok) return succeed(outcome, stayed);
  await takeBack();
  dismiss();
  if (!recover?.(outcome)) {
    const { lines, anyway } = refusal(outcome, () => send(path, { ...values, force: "true" }, recover));
    toast(lines, { action: anyway, kind: "refused" });
    if (stayed()) anyway?.focus();
  }
  await refresh();
}

/**
 * @param {HTMLFormElement} form
 * @param {Record<string, string>} [more]
 */
async function submit(form, more) {
  const values = { .../** @type {Record<string, string>} */ (Object.fromEntries(new FormData(form))), ...more };
  const path = new URL(form.action).pathname;
  if (!one(".refusal", form)) return send(path, values);
  if (form.ariaBusy) return;
  /** @param {boolean} busy */
  const lock = (busy) => {
    form.ariaBusy = busy ? "true" : null;
    for (const input of all(".field", form)) input.toggleAttribute("readonly", busy);
  };
  lock(true);
  const outcome = await post(path, values);
  lock(false);
  dismiss();
  const dialog = form.closest("dialog");
  if (!outcome.ok) return showRefusal(form, outcome, values);
  // Until the page is redrawn, an editor's next save builds on this one.
  const seen = dialog ? [] : all("[name^=seen_]", form);
  for (const input of seen) input.setAttribute("value", values[input.getAttribute("name")?.slice("seen_".length) ?? ""]);
  const { then } = form.dataset;
  discard(form, seen.length > 0);
  dialog?.close();
  if (!then) return succeed(outcome, markFocus());
  sessionStorage.setItem(carried, JSON.stringify(outcome));
  hold(new Promise((resume) => addEventListener("pagehide", resume)));
  location.assign(then);
}

/** The key of an outcome that is to be reported on the page that a form leads to (data-then). */
const carried = "git-tasks:outcome";

/**
 * @param {HTMLFormElement} form
 * @param {Outcome} outcome
 * @param {Record<string, string>} sent
 */
export function showRefusal(form, outcome, sent) {
  const place = /** @type {HTMLElement} */ (one(".refusal", form));
  const { lines, anyway } = refusal(outcome, () => submit(form, { force: "true" }));
  const dialog = form.closest("dialog");
  if (dialog && !dialog.open) return toast(lines, { kind: "refused" }); // It was closed while the server thought.
  const questions = askAbout(form, outcome.collisions ?? [], sent);
  place.replaceChildren(...lines, anyway ?? "", ...questions);
  // A field that only some rules ask for is hidden until one does.
  const name = CSS.escape(outcome.error?.field ?? "");
  const input = one(`:is([name="${name}"], [name="initial_${name}"], [data-also~="${name}"]):not([type=hidden])`, form);
  input?.removeAttribute("disabled");
  input?.closest("[hidden]")?.removeAttribute("hidden");
  input?.closest("details")?.setAttribute("open", "");
  (one("button", place) ?? input)?.focus();
  place.scrollIntoView({ block: "nearest" });
}

/**
 * Lets live updates have a form again.
 * @param {HTMLFormElement} form
 * @param {boolean} [keepText]
 */
export function discard(form, keepText) {
  forgetDraft(form);
  if (!keepText) form.reset();
  one(".refusal", form)?.replaceChildren();
  delete form.dataset.dirty;
}

/**
 * @param {Outcome} outcome
 * @param {() => boolean} stayed reports whether the focus is free to follow the task
 */
async function succeed(outcome, stayed) {
  const { message = "", tag = "", location: next, task, open = [], key } = outcome;
  if (next) return location.assign(next);
  if (key) {
    const text = /** @type {HTMLInputElement} */ (byId("key-text"));
    const dialog = /** @type {HTMLDialogElement} */ (byId("key"));
    [byId("key-title").textContent, text.value] = [message, key];
    dialog.addEventListener("close", () => (text.value = ""), { once: true });
    dialog.showModal();
    text.select();
    return refresh();
  }
  const said = report(outcome);
  if (!task) return refresh();
  if (titleOf(task)) openRows(open);
  await refreshAround(task);
  if (!one(`[data-task="${CSS.escape(task)}"]`)) said.append(" ", link("Open it", `/task/${encodeURIComponent(task)}?${new URLSearchParams({ tag })}`));
  if (!stayed() || document.activeElement?.matches(".field")) return;
  const item = document.activeElement?.closest(`.row[data-task="${CSS.escape(task)}"], .card[data-task="${CSS.escape(task)}"]`);
  const title = item ? one(".row-title", item) : titleOf(task);
  title?.focus({ preventScroll: true });
  title?.closest(".row, .card")?.scrollIntoView({ block: "nearest", inline: "nearest" });
}

/** @param {string[]} tasks */
function openRows(tasks) {
  const address = new URL(location.href);
  for (const task of tasks) {
    address.searchParams.delete("closed", task);
    if (!address.searchParams.has("open", task)) address.searchParams.append("open", task);
  }
  history.replaceState(null, "", address);
}

/**
 * Says in the toast what was done, and gives that line.
 * @param {Outcome} outcome
 */
function report({ message = "", warnings = [], commit, tag = "", link: address }) {
  const said = make("p", "", message);
  if (address && tag !== byId("page").dataset.tag) said.append(" ", link(`See it on ${tag}`, address));
  const lines = [said, ...warnings.slice(0, 3).map((warning) => make("p", "meta", warning))];
  toast(lines, { action: commit ? button("Undo", () => send("/undo", { commit, tag })) : undefined, kind: "done" });
  return said;
}

/**
 * @param {Outcome} outcome
 * @param {() => unknown} force sends the change again, over what stood in its way
 */
function refusal({ error, forceable }, force) {
  const lines = [error?.message, error?.remediation?.[0]].flatMap((text) => (text ? [make("p", "", text)] : []));
  return { lines, anyway: forceable ? button("Do it anyway", force) : undefined };
}

/**
 * Gives the values in an element's data-send-* attributes.
 * @param {HTMLElement} element
 * @returns {Record<string, string>}
 */
const valuesOf = (element) =>
  Object.fromEntries(
    Array.from(element.attributes).flatMap(({ name, value }) => (name.startsWith("data-send-") ? [[name.slice("data-send-".length), value]] : [])),
  );

/**
 * Opens a dialog afresh, with some fields filled in.
 * @param {string} id
 * @param {Record<string, string>} [values]
 */
export function openDialog(id, values = {}) {
  const dialog = document.getElementById(id);
  if (!(dialog instanceof HTMLDialogElement)) return;
  const form = dialog.querySelector("form");
  if (form) discard(form);
  for (const [name, value] of Object.entries(values)) {
    for (const element of all(`[name="${name}"]`, dialog)) Object.assign(element, { value });
  }
  dialog.showModal();
}

/** @param {HTMLDialogElement} dialog */
function afterClosing(dialog) {
  const form = dialog.querySelector("form");
  if (dialog.open) return;
  // Escape is easily pressed by mistake, so a long text (data-recover) can be had back.
  if (form?.matches("[data-recover][data-dirty]:not([aria-busy])")) {
    const typed = /** @type {Record<string, string>} */ (Object.fromEntries(new FormData(form)));
    const reopen = () => {
      dismiss();
      openDialog(dialog.id, typed);
      byId(form.id).dataset.dirty = "";
    };
    toast([make("p", "", "Closed without saving.")], { action: button("Reopen", reopen) });
  }
  if (form) discard(form);
  // A dialog is not redrawn while it is open, so it may have fallen behind.
  if (dialog.closest("#page")) refresh();
}

/** Takes up what the last page left: drafts, and the outcome of a form. */
export function resume() {
  for (const form of /** @type {HTMLFormElement[]} */ (all("form[data-draft]"))) {
    const drop = () => {
      dismiss();
      discard(form);
      refresh();
    };
    if (restoreDraft(form)) toast([make("p", "", "Your unsaved text is back.")], { action: button("Discard it", drop) });
  }
  const outcome = sessionStorage.getItem(carried);
  sessionStorage.removeItem(carried);
  if (outcome) report(JSON.parse(outcome));
}

export function handleForms() {
  on("submit", "form[method=post]", (form, event) => {
    event.preventDefault();
    submit(/** @type {HTMLFormElement} */ (form));
  });
  on("input", "form", (form) => (form.dataset.dirty = ""));
  // A browser may put back what a box or a text was before a reload, without saying so.
  addEventListener("pageshow", () => {
    for (const box of /** @type {HTMLInputElement[]} */ (all("[data-criterion]"))) box.checked = box.defaultChecked;
    for (const input of document.querySelectorAll("textarea")) {
      if (input.form && input.value !== input.defaultValue) input.form.dataset.dirty = "";
    }
  });
  addEventListener("beforeunload", (event) => {
    const typed = unsent().some((form) => all(".field:not([type=password])", form).some((input) => Reflect.get(input, "value")));
    if (typed) event.preventDefault();
  });

  on("click", "[data-post]", (element) => send(element.dataset.post ?? "", valuesOf(element)));
  on("click", "[data-dialog]", (element) => openDialog(element.dataset.dialog ?? "", valuesOf(element)));
  on("click", "[data-close]", (element) => {
    const [dialog, form] = [element.closest("dialog"), element.closest("form")];
    if (dialog) dialog.close();
    else if (form) discard(form);
  });
  document.addEventListener("close", ({ target }) => target instanceof HTMLDialogElement && afterClosing(target), true);

  on("change", "[data-criterion]", (box) => {
    const { criteriaOf: task = "", tag = "" } = /** @type {HTMLElement} */ (box.closest("[data-criteria-of]")).dataset;
    send("/tasks/tick", { tag, task_id: task, [box.matches(":checked") ? "check" : "uncheck"]: box.dataset.criterion ?? "", text: box.dataset.text ?? "" });
  });
}
