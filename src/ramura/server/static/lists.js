// A sentence as text that fits any width: an indented tree, and a table of words.

export function element(name, text = "", className = "") {
  return Object.assign(document.createElement(name), { textContent: text, className });
}

// bdi keeps a right-to-left word from reordering the labels around it.
const word = (text) => element("bdi", text, "word");

function probability({ probabilities }, at) {
  return probabilities?.[at] ? element("span", probabilities[at], "probability") : "";
}

// A line for each phrase and word. A phrase's button has its index in phrases as data-index.
export function indentedTree({ words, phrases, tags }, folded) {
  const list = element("div");
  const openEnds = [];
  let deepest = 1;
  const addLine = (...parts) => {
    const line = list.appendChild(element("div", "", "line"));
    line.appendChild(element("div")).append(...parts);
    line.style.setProperty("--depth", openEnds.length);
    deepest = Math.max(deepest, openEnds.length);
  };
  for (let at = 0, index = 0; at < words.length; ) {
    while (openEnds.at(-1) <= at) openEnds.pop();
    // Phrases come parents first, so those inside a folded one start before the next word.
    while (phrases.values[index]?.[1] < at) index++;
    const [label, start, end] = phrases.values[index] ?? [];
    if (start !== at) {
      const tag = element("span", tags.values[at], "tag");
      addLine(tag, word(words[at]), probability(tags, at));
      at++;
      continue;
    }
    const button = element("button", label, "phrase");
    button.dataset.index = index;
    const share = probability(phrases, index);
    if (folded.has(index)) {
      addLine(button, word(words.slice(start, end).join(" ")), share);
      at = end;
    } else {
      addLine(button, share);
      openEnds.push(end);
    }
    index++;
  }
  list.style.setProperty("--deepest", deepest);
  return list;
}

// Each column has a name, a kind (form, head, relation or layer), values and any probabilities.
export function wordTable(columns) {
  const table = element("table");
  const titles = columns.map(({ name, kind }) => element("th", name, kind));
  table.createTHead().insertRow().append(element("th", "#"), ...titles);
  const body = table.createTBody();
  columns[0].values.forEach((_, at) => {
    const row = body.appendChild(element("tr"));
    row.append(element("td", at + 1));
    for (const column of columns) {
      const cell = row.appendChild(element("td", "", column.kind));
      cell.append(element("bdi", column.values[at]), probability(column, at));
    }
  });
  return table;
}
