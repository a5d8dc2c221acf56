"""Every wrong bracket, tag, lemma and arc of a system, grouped so that a table can link to them."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ramura.analysis.answers import DEPENDENCIES, MISSING, TREE, Group, answers
from ramura.analysis.inputs import AnalysisInputs, Options, System
from ramura.data.tree import Tree
from ramura.tasks.constituency.metric import SentenceCounts


class Mistake(NamedTuple):
    """What gold and the prediction have over the words ``start`` to ``end - 1`` of a sentence.

    A side has several labels if they are a unary chain, and none if it has no bracket there.
    """

    sentence: int
    start: int
    end: int
    gold: tuple[str, ...]
    predicted: tuple[str, ...]

    @property
    def confusion(self) -> tuple[str, str]:
        return "+".join(self.gold or [MISSING]), "+".join(self.predicted or [MISSING])


def bracket_mistakes(sentence: int, counts: SentenceCounts) -> Iterator[Mistake]:
    """One for each span that has a missed or a wrong bracket."""
    missed, added = (
        Tree(tuple((side - counts.matched).elements())).chains()
        for side in (counts.gold, counts.predicted)
    )
    for span in sorted(missed.keys() | added.keys()):
        yield Mistake(sentence, *span, missed.get(span, ()), added.get(span, ()))


def group_mistakes(
    inputs: AnalysisInputs, system: System, options: Options
) -> dict[Group, list[Mistake]]:
    """The mistakes of each group that has any, in the order of the sentences."""
    lexicon, is_counted = inputs.lexicon(system, options), options.word_filter(system.model)
    groups: defaultdict[Group, list[Mistake]] = defaultdict(list)
    for layer in system.layers:
        for mistake in _mistakes(inputs, system, layer):
            found = [Group(layer), Group(layer, sentence=mistake.sentence)]
            found += [Group(layer, label) for label in {*mistake.gold, *mistake.predicted}]
            word = inputs.gold[mistake.sentence].words[mistake.start]
            # Tables of confusions and of unseen words follow --single-piece, so their links do.
            if layer in (TREE, DEPENDENCIES) or is_counted(word):
                found.append(Group(layer, confusion=mistake.confusion))
                if layer != TREE and not lexicon.frequency(word):
                    found.append(Group(layer, unseen=True))
                    found.append(Group(layer, confusion=mistake.confusion, unseen=True))
            for group in found:
                groups[group].append(mistake)
    return dict(groups)


def _mistakes(inputs: AnalysisInputs, system: System, layer: str) -> Iterator[Mistake]:
    for index, (gold, predicted) in enumerate(zip(inputs.gold, system.sentences, strict=True)):
        if layer != TREE:
            for position, truth, guess, right in answers(gold, predicted, layer):
                if not right:
                    yield Mistake(index, position, position + 1, (truth,), (guess,))
        elif gold.tree is not None:
            yield from bracket_mistakes(index, system.counts[index])
