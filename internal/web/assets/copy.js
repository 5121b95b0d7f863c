// Makes a button copy the field that its data-copy names.

import { byId, on } from "./dom.js";

/**
 * @param {HTMLInputElement} input
 * @returns {Promise<boolean>} whether the browser allowed it
 */
async function copy(input) {
  input.select();
  // A page served over plain HTTP to another machine has no navigator.clipboard.
  if (!navigator.clipboard) return document.execCommand("copy");
  return navigator.clipboard.writeText(input.value).then(
    () => true,
    () => false,
  );
}

on("click", "[data-copy]", async (button) => {
  const [input, status] = [/** @type {HTMLInputElement} */ (byId(button.dataset.copy ?? "")), byId(`${button.dataset.copy}-status`)];
  status.textContent = (await copy(input)) ? "Copied." : "The browser refused. The key is selected, so copy it with the keyboard.";
  button.closest("dialog")?.addEventListener("close", () => (status.textContent = ""), { once: true });
});
