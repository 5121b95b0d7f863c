// Asks which lines to keep where an edit and a newer version changed the same ones.

import { all, field, make } from "./dom.js";

/**
 * @typedef {{ours: string[], theirs: string[]}} Passage
 * @typedef {{field: string, newer: string, passages: Passage[]}} Collision
 */

/**
 * Shows one side of a passage, and marks the words in which it differs from the other.
 * @param {string} heading
 * @param {string[]} lines
 * @param {string[]} otherLines
 */
function side(heading, lines, otherLines) {
  const [words, others] = [lines, otherLines].map((some) => some.join("\n").split(/(\s+)/));
  const most = Math.min(words.length, others.length);
  let [start, end] = [0, 0];
  while (start < most && words[start] === others[start]) start++;
  while (start + end < most && words.at(-1 - end) === others.at(-1 - end)) end++;
  const [before, differing, after] = [words.slice(0, start), words.slice(start, words.length - end), words.slice(words.length - end)].map((part) => part.join(""));
  const text = lines.length ? make("pre", "", before, make("mark", "", differing), after) : make("p", "muted", "These lines are left out.");
  return make("div", "", make("p", "meta", heading), text);
}

/**
 * Gives a question for each passage that collides. Once all are answered, the form holds
 * the merged texts, as edits of the newer version, and is sent again.
 * @param {HTMLFormElement} form
 * @param {Collision[]} collisions
 * @param {Record<string, string>} sent
 */
export function askAbout(form, collisions, sent) {
  /** @type {Map<Passage, string[]>} */
  const answers = new Map();
  const open = collisions.flatMap(({ field: name, passages }) =>
    passages.filter(({ ours, theirs }) => JSON.stringify(ours) !== JSON.stringify(theirs)).map((passage) => ({ name, passage })),
  );
  const settle = () => {
    for (const { field: name, newer, passages } of collisions) {
      const [typed, seen] = [field(form, name), field(form, `seen_${name}`)];
      // What was typed since the question is in none of the answers, so it is merged afresh.
      if (!typed || !seen || typed.value !== sent[name]) continue;
      [typed.value, seen.value] = [passages.flatMap((passage) => answers.get(passage) ?? passage.ours).join("\n"), newer];
      typed.dispatchEvent(new Event("input", { bubbles: true }));
    }
    form.requestSubmit();
  };
  return open.map(({ name, passage }) => {
    const { ours, theirs } = passage;
    const both = name !== "title" && ours.length > 0 && theirs.length > 0;
    const choices = make("div", "chips");
    for (const [keep, lines] of Object.entries({ mine: ours, theirs, ...(both && { both: [...ours, ...theirs] }) })) {
      const choice = Object.assign(make("button", "button", `Keep ${keep}`), { type: "button", value: keep, ariaPressed: "false" });
      choice.addEventListener("click", (event) => {
        if (event.detail > 1) return;
        for (const other of all("button", choices)) other.ariaPressed = `${other === choice}`;
        if (answers.set(passage, lines).size === open.length) settle();
      });
      choices.append(choice);
    }
    return make("div", "collision", make("div", "pair", side(`Your ${name}`, ours, theirs), side(`Their ${name}`, theirs, ours)), choices);
  });
}
