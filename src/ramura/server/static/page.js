// The form, and the list of parsed sentences.

import { showError, TreeFigure, WordsFigure } from "./figures.js";
import { element } from "./lists.js";
import { call, parse } from "./requests.js";
import { save } from "./saving.js";

const byId = (id) => document.getElementById(id);
const form = document.querySelector("form");
const progress = document.querySelector("progress");
const TEXT_PROMPT = byId("prompt").textContent;
const WORDS_PROMPT =
  "Type a sentence on each line, with spaces between its words and around punctuation.";
// What each model can do, by its name.
let models = null;
// The AbortController of the request in progress.
let current = null;

async function listModels() {
  if (models) return;
  const health = await call("health");
  models = health.models;
  const option = (name) => new Option(name, name, false, name === health.default_model);
  byId("model").replaceChildren(...Object.keys(models).map(option));
  byId("model-choice").hidden = Object.keys(models).length < 2;
  describeModel();
}

function describeModel() {
  const { segments } = models[byId("model").value];
  byId("prompt").textContent = segments ? TEXT_PROMPT : WORDS_PROMPT;
  byId("lines-choice").hidden = !segments;
}

function question(text) {
  const options = { model: byId("model").value, confidence: true };
  if (models[options.model].segments) return { text, lines: byId("lines").value, ...options };
  const words = (line) => (line.match(/\S+/g) ?? []).map((word) => word.replaceAll("␣", " "));
  return { sentences: text.split("\n").map(words).filter((one) => one.length), ...options };
}

// Hundreds of figures at once would freeze the tab, so each is drawn as it comes near the view.
// This holds the sentence and the number of each article that is not drawn yet.
const undrawn = new Map();
const watcher = new IntersectionObserver(
  (entries) => entries.filter((one) => one.isIntersecting).forEach((one) => draw(one.target)),
  { rootMargin: "100% 0px" },
);

function draw(block, width = byId("results").clientWidth) {
  if (!undrawn.has(block)) return;
  const [sentence, number] = undrawn.get(block);
  undrawn.delete(block);
  watcher.unobserve(block);
  block.classList.remove("undrawn");
  for (const tree of sentence.trees) block.append(new TreeFigure(tree, number, width).element);
  for (const arcs of sentence.arcs) block.append(new WordsFigure(arcs, number, width).element);
}

function article(sentence, number) {
  const block = element("article", "", "undrawn");
  block.appendChild(element("h2", sentence.heading)).dir = "auto";
  if (sentence.warning) block.append(element("p", sentence.warning, "warning"));
  const note = block.appendChild(element("p", "", "note"));
  note.append(element("span", sentence.likelihood, "probability"), " ");
  if (sentence.trees.length) {
    note.append(element("span", "Click a phrase's label to fold it.", "hint"));
  }
  undrawn.set(block, [sentence, number]);
  watcher.observe(block);
  return block;
}

function saveButton({ label, suffix, text }) {
  const button = element("button", label);
  button.setAttribute("aria-label", `Save all as ${label}`);
  button.addEventListener("click", () => save(`sentences${suffix}`, text, "text/plain"));
  return button;
}

function showResults({ sentences, files }) {
  watcher.disconnect();
  undrawn.clear();
  byId("results").replaceChildren(...sentences.map((one, at) => article(one, at + 1)));
  draw(byId("results").firstElementChild);
  byId("save-all").replaceChildren("Save all", ...files.map(saveButton));
  byId("save-all").hidden = false;
}

function showState(status, error = "") {
  byId("status").textContent = status;
  showError(error);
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
    await listModels();
    const results = await parse(question(byId("text").value), signal, showProgress);
    const count = results.sentences.length;
    if (signal.aborted) return;
    if (!count) throw new Error("There are no words in this text.");
    showResults(results);
    current = null;
    showState(`${count} sentence${count === 1 ? "" : "s"}`);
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

addEventListener("beforeprint", () => {
  const width = byId("results").clientWidth;
  for (const block of undrawn.keys()) draw(block, width);
});

byId("dismiss").addEventListener("click", () => showError(""));
byId("model").addEventListener("change", describeModel);
listModels().catch((error) => showState("", error.message));
