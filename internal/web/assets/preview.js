// Draws the preview of a text (data-preview) as it is typed, and scrolls it to the cursor.

import { byId, headers, on } from "./dom.js";

/** @param {string} text */
const letters = (text) => text.replace(/[^\p{L}]+/gu, "").length;

/** Counts the letters of markdown that its preview shows: not a link's address, a tick or a fence's language. */
const shownLetters = (/** @type {string} */ markdown) => letters(markdown.replace(/\]\([^)\s]*\)|\[[xX]\]|^\s*```.*/gm, ""));

/**
 * Scrolls to the text that has as many letters before it as the cursor has.
 * @param {HTMLTextAreaElement} source
 */
function followCursor({ value, selectionEnd, dataset }) {
  const preview = byId(dataset.preview ?? "");
  if (preview.scrollHeight <= preview.clientHeight) return;
  let left = (shownLetters(value.slice(0, selectionEnd)) / (shownLetters(value) || 1)) * letters(preview.textContent ?? "");
  const [texts, range] = [document.createTreeWalker(preview, NodeFilter.SHOW_TEXT), new Range()];
  for (let text; (text = texts.nextNode()); ) {
    const count = letters(text.textContent ?? "");
    if (count === 0) continue;
    if (left > count + 0.5) {
      left -= count;
      continue;
    }
    range.selectNode(text);
    const [found, frame] = [range.getBoundingClientRect(), preview.getBoundingClientRect()];
    const at = found.top + (found.height * left) / count - frame.top;
    if (at < frame.height * 0.15 || at > frame.height * 0.85) preview.scrollTop += at - frame.height / 2;
    return;
  }
}

export function handlePreviews() {
  /** @type {Map<string, number>} */
  const turns = new Map();
  on("input", "[data-preview]", async (element) => {
    const source = /** @type {HTMLTextAreaElement} */ (element);
    const id = source.dataset.preview ?? "";
    const turn = (turns.get(id) ?? 0) + 1;
    turns.set(id, turn);
    await new Promise((resume) => setTimeout(resume, 100));
    if (turn !== turns.get(id)) return;
    const response = await fetch("/preview", { method: "POST", headers, body: new URLSearchParams({ text: source.value }) }).catch(() => null);
    const html = response?.ok ? await response.text() : null;
    if (html === null || turn !== turns.get(id)) return;
    byId(id).innerHTML = html;
    followCursor(source);
  });
  for (const type of /** @type {const} */ (["keyup", "click"])) {
    on(type, "[data-preview]", (source) => followCursor(/** @type {HTMLTextAreaElement} */ (source)));
  }
}
