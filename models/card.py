"""A ready model's card. Every figure in it is measured on the model as it ships."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from data import Data

import ramura
from ramura.analysis.reports.tables import as_markdown
from ramura.model.storage import store
from ramura.support.results import Table

_WEAKEST, _LEAST_GOLD = 5, 50
# Tables of ``ramura.analyze``, each with its title in the card.
_ANALYSES = {
    "accuracy_on_unseen_and_seen_words": "Tags of words that the treebanks lack",
    "scores_by_sentence_length": "Brackets by the sentence's length",
    "expected_calibration_error": "How far the probabilities are off, on average",
}
_IRREGULAR = "A rare irregular form may get a wrong tag, and a lemma that is no word.\n"


def _scores(model: ramura.Pipeline, test: Path) -> Iterator[str]:
    on_words, on_text = ramura.evaluate(model, test), ramura.evaluate(model, test, raw=True)
    ours = on_words._headlines()
    raw = {"sentence_f1": on_text.segmentation["sentences"].f1, **on_text._headlines()}
    rows = [(name.replace("_", " "), ours.get(name), figure) for name, figure in raw.items()]
    yield f"### {test.name}\n"
    convention = f" Convention: {on_words.convention}." if "f1" in ours else ""
    yield f"{on_words.sentences:,} sentences.{convention}\n"
    yield as_markdown(Table("", ("measure", "on gold words", "from raw text"), rows))
    for name in ("labels", "relations"):
        if table := on_words.tables.get(name):
            common = [row for row in table.rows if row[1] >= _LEAST_GOLD]
            weakest = sorted(common, key=lambda row: row[-1])[:_WEAKEST]
            shown = ", ".join(f"`{row[0]}` {row[-1]:.0f}" for row in weakest)
            yield f"The weakest common {name}, by F1: {shown}.\n"


def _weak_points(folder: Path, test: Path) -> Iterator[str]:
    tables = ramura.analyze(test, model=folder).tables
    for name, title in _ANALYSES.items():
        if table := tables.get(name):
            columns = {key: cells for key, cells in table.items() if key != "system"}
            rows = list(zip(*columns.values(), strict=True))
            table = replace(table, header=list(columns), rows=rows, note="")
            yield f"{title}, in {test.name}:\n\n{as_markdown(table)}"


def card(name: str, language: str, licence: str, folder: Path, teacher: Path, data: Data) -> str:
    model, encoder = ramura.load(folder), store.read_metadata(folder).encoder
    credits = Table("", ("source", "licence", "used for"), data.credits)
    scores = "\n".join(part for test in data.test for part in _scores(model, test))
    weak_points = "\n".join(part for test in data.test for part in _weak_points(folder, test))
    commercial = " It is **not for commercial use**." if "-NC" in licence else ""
    lemmas = _IRREGULAR if "lemmas" in model.layers else ""
    tuned = " The biases of its phrase labels are tuned on dev." if model.parses else ""
    return f"""\
---
library_name: ramura
language: {name}
license: {licence.lower()}
---

# Ramura's {language} model, `{name}`

It divides raw text into sentences and words, and predicts {", ".join(model.layers)}.
Its licence is {licence}.{commercial}

```
ramura predict {name} text.txt
```

Its encoder is `{encoder}`, thinned, in int8 and with a trimmed vocabulary. It learnt
from the treebanks below, and from plain text that a teacher annotated. The teacher was fine-tuned
from `{store.read_metadata(teacher).encoder}` on the same treebanks. Dev and test sentences were
taken out of the text.{tuned} `python models/rebuild.py {name}` makes it again.

## Data

{as_markdown(credits)}
## Test scores

{scores}
## Weak points

It knows {language} alone, and finds no named entities. Expect lower scores on text unlike its data,
and check `--confidence` there. Raw text that is made from trees has tidier spacing than real text.
{lemmas}
{weak_points}"""
