// The toast, and the parts of what the page says after a change.

import { byId, make, on } from "./dom.js";

/**
 * Makes a button that acts once. The second half of a double click does not count,
 * since it was aimed at whatever stood here before. Nor does a key that is held down.
 * @param {string} text
 * @param {() => unknown} press
 */
export function button(text, press) {
  const element = make("button", "small", text);
  element.setAttribute("type", "button");
  element.addEventListener("keydown", (event) => event.repeat && event.preventDefault());
  element.addEventListener("click", function once(event) {
    if (event.detail > 1) return;
    element.removeEventListener("click", once);
    press();
  });
  return element;
}

/**
 * @param {string} text
 * @param {string} href
 */
export const link = (text, href) => Object.assign(make("a", "link", text), { href });

/** The ID of what had the focus before the toast took it. */
let before = "";

export function dismiss() {
  const focused = byId("toast").contains(document.activeElement);
  byId("toast").replaceChildren();
  if (focused) document.getElementById(before)?.focus();
}

/**
 * @param {HTMLElement[]} lines
 * @param {{action?: HTMLElement, kind?: "done" | "refused"}} [options]
 */
export function toast(lines, { action, kind } = {}) {
  const element = byId("toast");
  element.className = kind ?? "";
  element.role = kind === "refused" ? "alert" : "status";
  element.replaceChildren(make("div", "", ...lines), action ?? "", button("Dismiss", dismiss));
}

export function handleToast() {
  on("focusin", "#toast", (element, { relatedTarget }) => {
    if (relatedTarget instanceof Element && !element.contains(relatedTarget)) before = relatedTarget.id;
  });
  on("keydown", "#toast", (_, event) => event.key === "Escape" && dismiss());
}
