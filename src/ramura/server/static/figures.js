// A figure shows a sentence as a picture or as a list, with buttons to zoom, copy and save it.

import { indentedTree, wordTable } from "./lists.js";
import { call } from "./requests.js";
import { asPng, copy, save } from "./saving.js";

const ZOOM_STEP = 1.5;
const MAX_ZOOM = 4;
// Where fitting would shrink a picture below this, the list is shown first, and is printed too.
const READABLE_SCALE = 0.55;
const PRINTED_WIDTH = 980;

// With no message, this hides the last one.
export function showError(message) {
  document.getElementById("alert").hidden = !message;
  document.getElementById("error").textContent = message;
}

function parseSvg(text) {
  return new DOMParser().parseFromString(text, "image/svg+xml").documentElement;
}

class Figure {
  // names: of the picture, the list, the copied text and the saved files.
  // pictures: the svg, latex and latexDocument that the server drew.
  constructor(names, text, pictures, list, availableWidth) {
    this.element = document.getElementById("figure").content.firstElementChild.cloneNode(true);
    this.picture = this.element.querySelector(".picture");
    this.button("show-picture").textContent = names.picture;
    this.button("show-list").textContent = names.list;
    this.button("copy-text").textContent = names.text;
    this.button("copy-text").setAttribute("aria-label", `Copy ${names.text}`);
    const copied = (content) => copy(content).then(() => this.say("Copied."));
    const actions = {
      "show-picture": () => this.showList(false),
      "show-list": () => this.showList(true),
      "zoom-in": () => this.zoomBy(ZOOM_STEP),
      "zoom-out": () => this.zoomBy(1 / ZOOM_STEP),
      fit: () => this.setScale(null),
      "copy-text": () => copied(text),
      "copy-latex": () => copied(this.pictures.latex),
      "save-svg": () => save(`${names.file}.svg`, this.savedSvg(), "image/svg+xml"),
      "save-png": async () => save(`${names.file}.png`, await asPng(this.savedSvg()), "image/png"),
      "save-latex": () => save(`${names.file}.tex`, this.pictures.latexDocument, "text/x-tex"),
    };
    for (const [name, action] of Object.entries(actions)) {
      this.button(name).addEventListener("click", () => this.attempt(action));
    }
    this.scale = null;
    this.draw(pictures, list);
    this.showList(availableWidth / this.width < READABLE_SCALE);
  }

  button(name) {
    return this.element.querySelector(`button[name="${name}"]`);
  }

  say(text) {
    this.element.querySelector(".message").textContent = text;
  }

  async attempt(action) {
    this.say("");
    showError("");
    try {
      await action();
    } catch (error) {
      showError(error.message);
    }
  }

  draw(pictures, list) {
    this.pictures = pictures;
    this.svg = parseSvg(pictures.svg);
    this.width = Number(this.svg.getAttribute("width"));
    this.picture.replaceChildren(this.svg);
    this.element.querySelector(".list").replaceChildren(list);
    this.element.classList.toggle("too-wide-to-print", PRINTED_WIDTH / this.width < READABLE_SCALE);
    this.setScale(this.scale);
  }

  showList(asList) {
    this.element.classList.toggle("as-list", asList);
    this.button("show-list").setAttribute("aria-pressed", asList);
    this.button("show-picture").setAttribute("aria-pressed", !asList);
  }

  // With null, the picture fits the window's width.
  setScale(scale) {
    this.scale = scale;
    this.picture.classList.toggle("zoomed", scale !== null);
    this.picture.style.setProperty("--zoomed-width", `${this.width * scale}px`);
  }

  // What is in the middle of the view stays there.
  zoomBy(factor) {
    const { picture } = this;
    const before = this.svg.getBoundingClientRect().width;
    const middle = (picture.scrollLeft + Math.min(before, picture.clientWidth) / 2) / before;
    const smallest = Math.min(0.5, picture.clientWidth / this.width);
    this.setScale(Math.max(smallest, Math.min(MAX_ZOOM, (factor * before) / this.width)));
    picture.scrollLeft = middle * this.width * this.scale - picture.clientWidth / 2;
  }

  // The picture as it is shown, at its natural size.
  savedSvg() {
    const svg = parseSvg(this.pictures.svg);
    if (!document.getElementById("probabilities").checked) {
      svg.querySelectorAll(".probability").forEach((node) => node.remove());
    }
    return new XMLSerializer().serializeToString(svg);
  }
}

export class WordsFigure extends Figure {
  constructor(arcs, number, availableWidth) {
    const picture = arcs.layer ?? (arcs.hasArcs ? "Arcs" : "Tags");
    const file = `${picture.toLowerCase()}-${number}`;
    const names = { picture, list: "Table", text: "CoNLL-U", file };
    super(names, arcs.text, arcs, wordTable(arcs.columns), availableWidth);
  }
}

// Clicking a phrase's label, in either view, folds or unfolds it in both.
export class TreeFigure extends Figure {
  constructor(tree, number, availableWidth) {
    const picture = tree.layer ?? "Tree";
    const file = `${picture.toLowerCase()}-${number}`;
    const names = { picture, list: "Indented", text: "brackets", file };
    super(names, tree.text, tree, indentedTree(tree, new Set()), availableWidth);
    Object.assign(this, { tree, folded: new Set(), folding: Promise.resolve() });
    this.markPhrases();
    this.button("unfold").addEventListener("click", () => this.fold((folded) => folded.clear()));
    this.element.addEventListener("click", (event) => this.toggle(event));
    this.picture.addEventListener("keydown", (event) => {
      if (event.key === "Enter" || event.key === " ") this.toggle(event);
    });
  }

  markPhrases() {
    this.svg.setAttribute("role", "group");
    for (const label of this.element.querySelectorAll(".phrase")) {
      label.setAttribute("role", "button");
      label.setAttribute("tabindex", 0);
      label.setAttribute("aria-expanded", !this.folded.has(Number(label.dataset.index)));
    }
    this.button("unfold").hidden = !this.folded.size;
  }

  toggle(event) {
    const label = event.target.closest(".phrase");
    if (!label) return;
    event.preventDefault();
    const index = Number(label.dataset.index);
    const view = label.closest(".picture, .list");
    this.fold((folded) => folded.delete(index) || folded.add(index)).then(() =>
      view.querySelector(`.phrase[data-index="${index}"]`)?.focus(),
    );
  }

  // Changes wait for each other, so that quick clicks all count.
  fold(change) {
    const redraw = async () => {
      const folded = new Set(this.folded);
      change(folded);
      const question = { record: this.tree.record, folded: [...folded] };
      this.draw(await call("page/fold", question), indentedTree(this.tree, folded));
      this.folded = folded;
      this.markPhrases();
    };
    return (this.folding = this.folding.then(() => this.attempt(redraw)));
  }
}
