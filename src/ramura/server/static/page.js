// The form, and the list of parsed sentences.

import { TreeFigure, WordsFigure } from "./figures.js";
import { element } from "./lists.js";
import { call, parse } from "./requests.js";

const byId = (id) => document.getElementById(id);
const form = document.querySelector("form");
const progress = document.querySelector("progress");
let model = null;
// The AbortController of the request in progress.
let current = null;

async function describeModel() {
  model ??= await call("health");
  if (!model.segments) {
    byId("prompt").textContent =
      "Type a sentence on each line, with spaces between its words and around punctuation.";
    byId("lines-choice").hidden = true;
  }
}

function question(text) {
  if (model.segments) return { text, lines: byId("lines").value, confidence: true };
  const words = (line) => (line.match(/\S+/g) ?? []).map((word) => word.replaceAll("␣", " "));
  return { sentences: text.split("\n").map(words).filter((one) => one.length), confidence: true };
}

function likelihood({ confidence, tree, heads }) {
  const share = 100 * confidence.sentence;
  const chance = share < 1 ? "Under 1%" : share > 99 ? "Over 99%" : `${share.toFixed(0)}%`;
  const whole = tree || heads ? "the whole tree is" : "all the tags are";
  return `${chance} likely that ${whole} right. `;
}

function article(sentence, number, width) {
  const { record } = sentence;
  const heading = element("h2", record.text ?? record.words.join(" "));
  heading.dir = "auto";
  const note = element("p", "", "note");
  note.append(element("span", likelihood(record), "probability"));
  const block = element("article");
  block.append(heading, note);
  if (sentence.trees.length) {
    note.append(element("span", "Click a phrase's label to fold it.", "hint"));
  }
  for (const tree of sentence.trees) block.append(new TreeFigure(tree, number, width).element);
  for (const arcs of sentence.arcs) block.append(new WordsFigure(arcs, number, width).element);
  return block;
}

function showState(status, error = "") {
  byId("status").textContent = status;
  byId("error").textContent = error;
  progress.hidden = byId("cancel").hidden = !current;
}

function showProgress(done, total) {
  Object.assign(progress, { max: total, value: done });
  showState(`Parsed ${done} of ${total}…`);
}

// The earlier trees stay until all the new ones have come.
form.addEventListener("submit", async (event) => {
  event.preventDefault();
  current?.abort();
  const { signal } = (current = new AbortController());
  progress.removeAttribute("value");
  showState("Reading the text…");
  try {
    await describeModel();
    const sentences = await parse(question(byId("text").value), signal, showProgress);
    if (signal.aborted) return;
    if (!sentences.length) throw new Error("There are no words in this text.");
    const width = byId("results").clientWidth;
    byId("results").replaceChildren(...sentences.map((one, at) => article(one, at + 1, width)));
    current = null;
    showState(`${sentences.length} sentence${sentences.length === 1 ? "" : "s"}`);
  } catch (error) {
    if (signal.aborted) return;
    current = null;
    showState("", error.message);
  }
});

byId("cancel").addEventListener("click", () => {
  current.abort();
  current = null;
  showState("Cancelled.");
});

byId("text").addEventListener("keydown", (event) => {
  // Input methods, such as those for Vietnamese, use Enter to finish a word.
  if (event.key === "Enter" && !event.shiftKey && !event.isComposing) {
    event.preventDefault();
    form.requestSubmit();
  }
});

function showProbabilities() {
  byId("results").classList.toggle("with-probabilities", byId("probabilities").checked);
}

byId("probabilities").addEventListener("change", showProbabilities);
showProbabilities();
describeModel().catch((error) => showState("", error.message));
