"""How many of 100 planted errors `ramura check` puts among its first 200 findings.

    python benchmarks/planted_errors.py NAME MODEL GOLD [SEED...]

The errors are shared equally among the kinds that GOLD has: tags, heads, relations and brackets.
MODEL must not have been trained on GOLD. The result is saved as the row NAME.
"""

import random
import sys
from collections import Counter
from collections.abc import Sequence
from statistics import mean

import results

import ramura
from ramura import Bracket, Dependencies, RamuraError, Sentence, Tree
from ramura.analysis.models import SavedModel
from ramura.data.dependencies import tree_fault
from ramura.treebanks.typos import values_of

ERRORS, FINDINGS = 100, 200
Planted = tuple[Sentence, str, set[tuple[int, int]]]
"""The changed sentence, the layer, and the spans that changed."""


def replaced(values: Sequence, at: int, value: object) -> tuple:
    return (*values[:at], value, *values[at + 1 :])


def plant(kind: str, gold: Sequence[Sentence], sentence: Sentence, rng: random.Random) -> Planted:
    """A new value is drawn from the treebank's own, so none is a typo. The result may be void."""

    def draw(layer: str) -> str:
        return rng.choice(values_of(rng.choice(gold).annotation()[layer]))

    at, arcs, tree = rng.randrange(len(sentence.words)), sentence.dependencies, sentence.tree
    name, spans = "dependencies", {(at, at + 1)}
    if kind == "tags":
        name = "upos" if "upos" in sentence.tags else "xpos"
        layer = replaced(sentence.tags[name], at, draw(name))
    elif kind == "relations":
        relation = draw(name)
        keeps_root = "root" not in (relation, arcs.relations[at])
        layer = (
            Dependencies(arcs.heads, replaced(arcs.relations, at, relation)) if keeps_root else arcs
        )
    elif kind == "heads":  # Within five words, as a slip of the hand would be.
        heads = replaced(arcs.heads, at, max(1, at + 1 + rng.randint(-5, 5)))
        layer = arcs if tree_fault(heads) else Dependencies(heads, arcs.relations)
    else:
        name, at = "tree", rng.randrange(len(tree.brackets))
        old, step = tree.brackets[at], rng.choice((-1, 1))
        if kind == "labels":
            new = old._replace(label=draw(name))
        else:
            new = rng.choice(
                [old._replace(start=old.start + step), old._replace(end=old.end + step)]
            )
        layer, spans = Tree(replaced(tree.brackets, at, new), tree.wrapper), {old[1:], new[1:]}
    return sentence.annotated({name: layer}), name, spans


def with_errors(
    gold: Sequence[Sentence], seed: int, count: int = ERRORS
) -> tuple[list[Sentence], dict[int, tuple]]:
    """The sentences, and for each changed one its error's kind, layer and spans."""
    kinds = ["tags"]
    if gold[0].dependencies:
        kinds += ["heads", "relations"]
    if gold[0].tree:
        kinds += ["labels", "boundaries"]
    rng, sentences, errors = random.Random(seed), list(gold), {}
    while len(errors) < count:
        kind, index = kinds[len(errors) % len(kinds)], rng.randrange(len(gold))
        try:
            changed, layer, spans = plant(kind, gold, gold[index], rng)
        except RamuraError:  # The moved bracket is empty, or crosses another.
            continue
        if index not in errors and changed != gold[index]:
            sentences[index], errors[index] = changed, (kind, layer, spans)
    return sentences, errors


def found_kinds(findings: Sequence[ramura.Finding], errors: dict[int, tuple]) -> Counter[str]:
    """A finding counts if it is in the error's layer, and is about the very word or bracket."""
    found = {}
    for one in findings:
        kind, layer, spans = errors.get(one.sentence - 1, ("", "", set()))
        about = {(one.start, one.end), *(Bracket(*bracket)[1:] for bracket in one.brackets)}
        if one.layer == layer and spans & about:
            found[one.sentence] = kind
    return Counter(found.values())


def main(name: str, model: str, file: str, *seeds: str) -> None:
    gold = list(ramura.read(file, scheme=SavedModel(model).metadata.scheme))
    if len(gold) < 2 * ERRORS:
        sys.exit(f"{file} needs {2 * ERRORS} sentences, as each gets one error at most")
    totals, found, planted = [], Counter(), Counter()
    for seed in seeds or "123":
        sentences, errors = with_errors(gold, int(seed))
        own = found_kinds(ramura.check(sentences, model=model).findings[:FINDINGS], errors)
        totals.append(own.total())
        found += own
        planted.update(kind for kind, _, _ in errors.values())
    scores = ramura.evaluate(model, gold)
    figures = {
        "sentences": len(gold),
        "the model's LAS or F1": scores.brackets.f1
        if scores.brackets
        else scores.dependencies.las.f1,
        "found of 100": f"{mean(totals):.1f} ({min(totals)} to {max(totals)})",
        "% by kind": ", ".join(
            f"{kind} {100 * found[kind] / n:.0f}" for kind, n in planted.items()
        ),
    }
    results.save_row("planted-errors", "data and model", name, figures)


if __name__ == "__main__":
    main(*sys.argv[1:])
