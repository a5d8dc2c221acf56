// A sentence as text that fits any width: an indented tree, and a table of words.

export function element(name, text = "", className = "") {
  return Object.assign(document.createElement(name), { textContent: text, className });
}

// bdi keeps a right-to-left word from reordering the labels around it.
const word = (text) => element("bdi", text, "word");

function probability(share) {
  return share === undefined ? "" : element("span", `${(100 * share).toFixed(0)}%`, "probability");
}

// A line for each phrase and word. A phrase's button has its index in tree.phrases as data-index.
export function indentedTree(record, tree, folded) {
  const list = element("div");
  const tagShares = record.confidence.tags.xpos ?? Object.values(record.confidence.tags)[0];
  const openEnds = [];
  let deepest = 1;
  const addLine = (...parts) => {
    const line = list.appendChild(element("div", "", "line"));
    line.appendChild(element("div")).append(...parts);
    line.style.setProperty("--depth", openEnds.length);
    deepest = Math.max(deepest, openEnds.length);
  };
  for (let at = 0, index = 0; at < record.words.length; ) {
    while (openEnds.at(-1) <= at) openEnds.pop();
    // Phrases come parents first, so those inside a folded one start before the next word.
    while (tree.phrases[index]?.[1] < at) index++;
    const [label, start, end] = tree.phrases[index] ?? [];
    if (start !== at) {
      const tag = element("span", tree.tags[at], "tag");
      addLine(tag, word(record.words[at]), probability(tagShares?.[at]));
      at++;
      continue;
    }
    const button = element("button", label, "phrase");
    button.dataset.index = index;
    const share = probability(record.confidence.brackets[index]);
    if (folded.has(index)) {
      addLine(button, word(record.words.slice(start, end).join(" ")), share);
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

export function wordTable({ words, lemmas, tags = {}, heads, relations, confidence }) {
  const columns = [
    ["#", words.map((_, at) => at + 1)],
    ["word", words],
    ["lemma", lemmas, confidence.lemmas],
    ["head", heads],
    ["relation", relations, confidence.arcs],
    ...Object.entries(tags).map(([name, values]) => [name, values, confidence.tags[name]]),
  ].filter(([, values]) => values);
  const table = element("table");
  table.createTHead().insertRow().append(...columns.map(([name]) => element("th", name)));
  const body = table.createTBody();
  words.forEach((_, at) => {
    const row = body.insertRow();
    for (const [, values, shares] of columns) {
      row.insertCell().append(element("bdi", values[at]), probability(shares?.[at]));
    }
  });
  return table;
}
