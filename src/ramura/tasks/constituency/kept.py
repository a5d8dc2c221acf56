"""Adding a model's brackets to those that a sentence already has."""

from ramura.data.layers import NO_TAG, Probabilities
from ramura.data.sentence import Sentence
from ramura.data.tree import Bracket, Tree, has_label


def _is_finished(sentence: Sentence) -> bool:
    """A tree shows no blanks. It counts as finished if it has a top phrase and all its tags."""
    brackets = sentence.tree.brackets if sentence.tree else ()
    has_top = bool(brackets) and brackets[0][1:] == (0, len(sentence.words))
    return has_top and NO_TAG not in sentence.main_tags()


def completed(sentence: Sentence, predicted: Tree) -> Tree:
    """The sentence's own brackets, with those of a ``predicted`` tree that crosses none of them.

    On a span that both label, the model's chain adds its other labels if it has all the given ones.
    """
    if not sentence.tree:
        return predicted
    if _is_finished(sentence):
        return sentence.tree
    chains = predicted.chains()
    for span, given in sentence.tree.chains().items():
        merged, waiting = [], list(given)
        for label in chains.get(span, ()):
            merged.append(waiting.pop(0) if waiting and has_label(waiting[0], label) else label)
        chains[span] = given if waiting else tuple(merged)
    brackets = (Bracket(label, *span) for span, chain in chains.items() for label in chain)
    return Tree(tuple(brackets), predicted.wrapper)


def certain(
    sentence: Sentence, tree: Tree, whole: float, brackets: Probabilities
) -> tuple[float, Probabilities]:
    """The probabilities of a completed tree and of its brackets, with 1 for what was given."""
    given = tree.found_in(sentence.tree or Tree())
    shares = tuple(1.0 if had else share for had, share in zip(given, brackets, strict=True))
    return 1.0 if _is_finished(sentence) else whole, shares


def relabelled(sentence: Sentence, tree: Tree, changed: Tree) -> Tree:
    """A completed tree with the labels of ``changed``, except on the brackets that were given."""
    both = zip(tree.found_in(sentence.tree or Tree()), tree.brackets, changed.brackets, strict=True)
    return Tree(tuple(old if had else new for had, old, new in both), tree.wrapper)
