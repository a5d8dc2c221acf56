"use strict";

const form = document.querySelector("form");
const input = document.getElementById("text");
const [statusLine, errorLine, results] = ["status", "error", "results"].map((id) =>
  document.getElementById(id),
);
let model = null;
let latest = 0;

async function call(route, options) {
  const reply = await fetch(route, options).catch(() => {
    throw new Error("The server does not answer.");
  });
  const body = await reply.json().catch(() => ({}));
  if (!reply.ok) throw new Error(body.detail ?? `The server answered ${reply.status}.`);
  return body;
}

async function describeModel() {
  model ??= await call("health");
  if (!model.segments) {
    form.querySelector("label").textContent =
      "Type a sentence on each line, with spaces between its words and around punctuation.";
  }
}

function wordLists(text) {
  const words = (line) => (line.match(/\S+/g) ?? []).map((word) => word.replaceAll("␣", " "));
  return text.split("\n").map(words).filter((sentence) => sentence.length);
}

function element(name, text, className = "") {
  return Object.assign(document.createElement(name), { textContent: text, className, dir: "auto" });
}

function article(sentence) {
  const share = 100 * sentence.confidence.sentence;
  const chance = share < 1 ? "Under 1%" : share > 99 ? "Over 99%" : `${share.toFixed(0)}%`;
  const whole = sentence.tree ? "the whole tree is" : "all the tags are";
  const drawing = element("div", "", "scroll");
  drawing.tabIndex = 0;
  drawing.append(new DOMParser().parseFromString(sentence.svg, "image/svg+xml").documentElement);
  const block = document.createElement("article");
  block.append(
    element("h2", sentence.text ?? sentence.words.join(" ")),
    element("p", `${chance} likely that ${whole} right. Each label shows its own chance.`, "note"),
    drawing,
  );
  if (sentence.tree) block.append(element("pre", sentence.tree));
  return block;
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const number = ++latest;
  statusLine.textContent = "Working…";
  let sentences = [];
  let fault = "";
  try {
    await describeModel();
    const given = model.segments ? { text: input.value } : { sentences: wordLists(input.value) };
    ({ sentences } = await call("predict", {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ ...given, confidence: true, svg: true }),
    }));
  } catch (error) {
    fault = error.message;
  }
  // A slow reply must not replace the answer to a later question.
  if (number !== latest) return;
  errorLine.textContent = fault;
  statusLine.textContent = fault ? "" : `${sentences.length} sentence${sentences.length === 1 ? "" : "s"}`;
  results.replaceChildren(...sentences.map(article));
});

input.addEventListener("keydown", (event) => {
  // Input methods, such as those for Vietnamese, use Enter to finish a word.
  if (event.key === "Enter" && !event.shiftKey && !event.isComposing) {
    event.preventDefault();
    form.requestSubmit();
  }
});

describeModel().catch((error) => (errorLine.textContent = error.message));
