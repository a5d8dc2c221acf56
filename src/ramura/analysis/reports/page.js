"use strict";

const CARDS_AT_ONCE = 10;
const PNG_SCALE = 3;
const LARGEST_CANVAS = 16000;

const find = (selector) => document.querySelector(selector);
const report = find("#report");
const sentences = find("#sentences");
let archive;
let waiting = [];
let reportPosition;

// Lists of wrong sentences. The address #wrong-N opens the Nth, so the back button closes it.

async function unpack() {
  const bytes = Uint8Array.from(atob(find("#archive").textContent), (c) => c.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}

// Thicken the boxes of the mistakes that a card lists.
function emphasize(card) {
  const spans = new Set([...card.querySelectorAll("li")].map((item) => item.dataset.span));
  for (const mark of card.querySelectorAll("span[data-span]")) {
    mark.classList.toggle("chosen", spans.has(mark.dataset.span));
  }
  for (const box of card.querySelectorAll("rect.missed, rect.wrong")) {
    const label = box.nextElementSibling;
    const chosen = spans.has(`${label.dataset.start}-${label.dataset.end}`);
    box.classList.toggle("chosen", chosen && !label.matches(".tag"));
  }
}

function showCards(count) {
  for (const [markup, wanted] of waiting.splice(0, count).flat()) {
    find("#cards").insertAdjacentHTML("beforeend", markup);
    const card = find("#cards").lastElementChild;
    card.querySelectorAll("li").forEach((item, index) => wanted.includes(index) || item.remove());
    emphasize(card);
  }
  find("#more").hidden = !waiting.length;
  find("#show-all").textContent = `Show the other ${waiting.length}`;
}

async function followAddress() {
  const address = location.hash;
  const number = /^#wrong-(\d+)$/.exec(address)?.[1];
  const { lists, cards } = number ? await (archive ??= unpack()) : { lists: [] };
  if (address !== location.hash) return;
  const list = lists[number];
  const wasOpen = report.hidden;
  if (list && !wasOpen) reportPosition = scrollY;
  report.hidden = Boolean(list);
  sentences.hidden = !list;
  find("#cards").replaceChildren();
  if (list) {
    find("#sentences h1").textContent = list.title;
    find("#sentences [role=status]").textContent = list.summary;
    waiting = list.entries.map((own) => own.map(([card, wanted]) => [cards[card], wanted]));
    showCards(CARDS_AT_ONCE);
    scrollTo(0, 0);
    find("#sentences h1").focus({ preventScroll: true });
  } else if (wasOpen) {
    fitTables();
    scrollTo(0, reportPosition);
  }
}

// Saving figures. Tables need no script: their files are in their links.

async function asPng(address) {
  const image = new Image();
  image.src = address;
  await image.decode();
  const canvas = document.createElement("canvas");
  const scale = Math.min(PNG_SCALE, LARGEST_CANVAS / Math.max(image.width, image.height));
  canvas.width = image.width * scale;
  canvas.height = image.height * scale;
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  return URL.createObjectURL(await new Promise((done) => canvas.toBlob(done)));
}

async function save(figure, format) {
  const drawing = figure.querySelector("svg");
  const address = drawing
    ? "data:image/svg+xml," + encodeURIComponent(new XMLSerializer().serializeToString(drawing))
    : figure.querySelector("img").src;
  const link = document.createElement("a");
  link.href = format === "png" ? await asPng(address) : address;
  link.download = `${figure.dataset.name}.${format}`;
  link.click();
}

// A table that is wider than the screen is stacked, so that no column is out of sight.

let fittedWidth;

function fitTables() {
  if (report.hidden || fittedWidth === report.clientWidth) return;
  fittedWidth = report.clientWidth;
  const tables = [...report.querySelectorAll(".table table")];
  for (const table of tables) table.classList.remove("stacked");
  const wide = tables.filter((table) => table.offsetWidth > fittedWidth);
  for (const table of wide) table.classList.add("stacked");
}

document.addEventListener("click", ({ target }) => {
  const { save: format, view } = target.dataset;
  if (format) save(target.closest("figure"), format);
  if (view) {
    target.closest("article").classList.remove("drawn", "written");
    target.closest("article").classList.add(view);
  }
});
find("#show-more").addEventListener("click", () => showCards(CARDS_AT_ONCE));
find("#show-all").addEventListener("click", () => showCards(waiting.length));
addEventListener("beforeprint", () => report.hidden && showCards(waiting.length));
addEventListener("hashchange", followAddress);
addEventListener("resize", fitTables);
report.querySelectorAll("article").forEach(emphasize);
fitTables();
followAddress();
