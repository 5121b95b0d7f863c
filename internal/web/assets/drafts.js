// Keeps what was typed in a form (data-draft) through a reload, or a visit to another page.
//
// A browser would put the text back by itself, but beside the newest version as the one that
// was seen, and saving would then erase what came between. So these forms turn that off
// (autocomplete), and each text is kept here with the version that it is an edit of.

import { all, field, on } from "./dom.js";

/** @typedef {{name: string, text: string, base?: string}} Draft */

/** @param {HTMLFormElement} form */
const keyOf = (form) => `git-tasks:draft:${JSON.stringify([form.id, field(form, "tag")?.value, field(form, "task_id")?.value])}`;

/** @param {HTMLFormElement} form */
export const forgetDraft = (form) => sessionStorage.removeItem(keyOf(form));

/** @param {HTMLFormElement} form */
function keep(form) {
  /** @type {Draft[]} */
  const drafts = /** @type {HTMLInputElement[]} */ (all(".field[name]", form))
    .map(({ name, value }) => ({ name, text: value, base: field(form, `seen_${name}`)?.value }))
    .filter(({ text, base }) => text !== (base ?? ""));
  sessionStorage.setItem(keyOf(form), JSON.stringify(drafts));
}

/**
 * Puts a form's draft back, and reports whether it had one that says something new.
 * @param {HTMLFormElement} form
 */
export function restoreDraft(form) {
  /** @type {Draft[]} */
  const drafts = JSON.parse(sessionStorage.getItem(keyOf(form)) ?? "[]");
  let restored = false;
  for (const { name, text, base = "" } of drafts) {
    const [input, seen] = [field(form, name), field(form, `seen_${name}`)];
    if (!input || input.value.trim() === text.trim()) continue;
    input.value = text;
    if (seen) seen.value = base;
    input.closest("details")?.setAttribute("open", "");
    input.dispatchEvent(new Event("input", { bubbles: true }));
    restored = true;
  }
  if (!restored) forgetDraft(form);
  return restored;
}

export function handleDrafts() {
  on("input", "form[data-draft]", (form) => keep(/** @type {HTMLFormElement} */ (form)));
}
