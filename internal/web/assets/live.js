// Keeps the page up to date: it fetches its own address again, and changes only
// what differs. A form that has been typed in (data-dirty) is left as it is.

import { all, byId, headers, on, one, setting } from "./dom.js";
import { layOut } from "./graph.js";

/** @type {{morph(old: Element, fresh: Element | string, options: object): void}} */
const morpher = Reflect.get(window, "Idiomorph");

let latest = 0;
/** The version of the repository that was last fetched, whether or not it could be shown. */
let seen = byId("page").dataset.version;
/** No version is this one, so the next wait ends at once. */
const unknown = "unknown";
/** Why the page cannot be redrawn, if it cannot. */
let trouble = "";
/** @type {Set<Promise<unknown>>} */
const holds = new Set();
/** @type {Promise<void>} */
let drawing = Promise.resolve();
/** The page as the server last gave it. */
let drawn = document.documentElement.outerHTML;

/**
 * Holds redraws back until a promise settles.
 * @param {Promise<unknown>} until
 */
export function hold(until) {
  holds.add(until);
  until.finally(() => holds.delete(until));
}

/** Redraws the page. It resolves once the page is at least as new as the call. */
export async function refresh() {
  let mine;
  drawing = redraw(++latest).catch(() => say("Not live. Reconnecting…"));
  while (mine !== drawing) await (mine = drawing);
}

/** The task that the person is at. A dialog or a message that takes the focus does not change it. */
let current = "";
/** The task that was just added or changed, until it has had the chance to take the focus. */
let arriving = "";

on("focusin", "#main, #sidebar", (_, { target }) => {
  if (target instanceof Element && !target.closest("dialog")) current = target.closest(".row, .card")?.getAttribute("data-task") ?? "";
});

/**
 * Redraws the page with a task in view.
 * @param {string} task
 */
export async function refreshAround(task) {
  arriving = task;
  await refresh();
  if (arriving === task) arriving = "";
}

/** Gives the page's address, with the tasks that a filter or the end of a long list must not take from under the person. */
function address() {
  const url = new URL(location.href);
  const selected = all(".pick:checked").map((box) => box.closest("[data-task]")?.getAttribute("data-task"));
  for (const task of new Set([current, arriving, ...selected])) if (task) url.searchParams.append("keep", task);
  return url.href;
}

/** @param {string} html */
async function parse(html) {
  const page = new DOMParser().parseFromString(html, "text/html").getElementById("page");
  if (!page) throw new Error("the server did not answer with a page");
  await layOut(page);
  return page;
}

/** @param {HTMLElement} page */
function draw(page) {
  keepingFocus(() => morpher.morph(byId("page"), page, { callbacks: { beforeNodeMorphed, beforeAttributeUpdated } }));
  document.dispatchEvent(new Event("redrawn"));
}

/** Takes back whatever the page has shown in advance of a change, even if the server cannot be reached. */
export const takeBack = async () => draw(await parse(drawn));

/**
 * @param {number} turn
 * @returns {Promise<void>}
 */
async function redraw(turn) {
  const html = await (await fetch(address(), { headers })).text();
  const page = await parse(html);
  const waited = holds.size > 0;
  await Promise.allSettled(holds);
  if (turn !== latest) return;
  if (waited) return redraw(turn); // What was fetched may be from before a change.
  seen = page.dataset.version;
  const loses = unsent().some((form) => !page.ownerDocument.getElementById(form.id));
  trouble = loses ? "This is no longer here. The page is held so that you can copy what you typed." : "";
  say(trouble);
  if (loses) return;
  [drawn, document.title] = [html, page.ownerDocument.title];
  draw(page);
  fillIn();
}

let filling = false;
let refill = false;

/** Fetches the slow parts of the page (data-later), which redraws leave alone. */
export async function fillIn() {
  const address = one("[data-later^='/']")?.dataset.later;
  refill = filling;
  if (!address || filling) return;
  filling = true;
  const began = performance.now();
  const response = await fetch(address, { headers }).catch(() => null);
  const fresh = new DOMParser().parseFromString((response?.ok && (await response.text().catch(() => ""))) || "", "text/html");
  for (const part of all("[data-later]")) {
    const content = fresh.getElementById(part.id);
    if (content) morpher.morph(part, content.innerHTML, { morphStyle: "innerHTML" });
  }
  await new Promise((resume) => setTimeout(resume, performance.now() - began));
  filling = false;
  if (refill) fillIn();
}

/** Gives the forms in view that hold something not yet sent. */
export const unsent = () => all("form[method=post][data-dirty]").filter((form) => !form.closest("dialog:not([open])"));

/** @param {Node} old */
const beforeNodeMorphed = (old) => !(old instanceof Element && old.matches("form[data-dirty], form[aria-busy], dialog[open], [data-later]"));

/**
 * @param {string} name
 * @param {Element} element
 */
const beforeAttributeUpdated = (name, element) =>
  !(name === "open" && element.matches("details")) && !(name === "aria-expanded" && element.matches("#menu"));

/**
 * If the focused element leaves, the focus goes to the same task elsewhere. It never
 * goes to another task, which the next key would then act on. From a "Show more" it goes to the first new row.
 * @param {() => void} change
 */
function keepingFocus(change) {
  const focused = document.activeElement;
  const task = focused?.closest(".row, .card")?.getAttribute("data-task");
  const places = () => all(".row, .card, .more");
  const place = focused?.matches(".more") ? places().findIndex((other) => other === focused) : -1;
  change();
  if (!focused || document.activeElement !== document.body || focused === document.body) return;
  const successor = places()[place];
  (document.getElementById(focused.id) ?? titleOf(task) ?? (successor && one(".row-title", successor)))?.focus({ preventScroll: true });
}

/** @param {string | null | undefined} task */
export const titleOf = (task) => (task ? one(`[data-task="${CSS.escape(task)}"] .row-title`) : null);

/** @param {string} text */
function say(text) {
  if (byId("banner").textContent !== text) byId("banner").textContent = text;
}

/** Ends the wait under way, so that the loop looks again at whether it should run. */
let interrupt = new AbortController();
export const wake = () => interrupt.abort();

/**
 * Waits for changes for as long as the page is open. A hidden tab does not,
 * since a browser has only six connections to one server.
 */
export async function follow() {
  document.addEventListener("visibilitychange", wake);
  while (seen) {
    const { signal } = (interrupt = new AbortController());
    /** @param {number} milliseconds */
    const pause = (milliseconds) =>
      new Promise((resume) => {
        setTimeout(resume, milliseconds);
        signal.addEventListener("abort", resume);
      });
    if (document.hidden || setting("paused")) {
      say(setting("paused") && "Live updates are paused.");
      await pause(60_000);
      continue;
    }
    try {
      if (byId("banner").textContent?.includes("paused")) say(trouble);
      const response = await fetch(`/changes?after=${seen}`, { headers, signal });
      if (response.status === 401) say("You are signed out. Sign in from another tab to carry on here.");
      if (!response.ok) {
        seen = unknown;
        await pause(2000);
        continue;
      }
      const [began, before] = [performance.now(), seen];
      await refresh();
      // While changes keep coming, a page takes no more than half of the server's time.
      await pause(seen === before ? 1000 : Math.min(performance.now() - began, 400));
    } catch {
      if (signal.aborted) continue;
      await pause(1000); // Leaving the page ends the request too, and that is no news.
      say("Not live. Reconnecting…");
      seen = unknown;
    }
  }
}
