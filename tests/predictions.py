"""Gold sentences and predictions in every layer, with mistakes few enough to count by hand."""

from dataclasses import replace

from support import tree

from ramura import Confidence, Dependencies, Sentence


def sentence(brackets, heads, relations, lemmas):
    found = replace(tree(brackets), source=Sentence(()).source, extras={})
    arcs = Dependencies(heads, relations.split())
    return replace(found, dependencies=arcs, lemmas=tuple(lemmas.split()))


def sure(one, probability):
    each = (probability,) * len(one.words)
    return replace(one, confidence=Confidence(probability, {}, lemmas=each, arcs=each))


TRAIN = [Sentence(["cats", "chase", "sleep", "the", "the"])]
GOLD = [
    sentence(
        "(S (NP (D the) (N cats)) (VP (V chase) (NP (N mice))))",
        [2, 3, 0, 3],
        "det nsubj root obj",
        "the cat chase mouse",
    ),
    sentence("(S (NP (N dogs)) (VP (V sleep)))", [2, 0], "nsubj:pass root", "dog sleep"),
    sentence("(S (VP (V sleep)))", [0], "root", "sleep"),
]
# Wrong: the head of "the", all of "mice", the label over "dogs". A subtype is no mistake.
PREDICTED = [
    sentence(
        "(S (NP (D the) (N cats)) (V chase) (PP (V mice)))",
        [3, 3, 0, 3],
        "det nsubj root obl",
        "the cat chase mice",
    ),
    sentence("(S (PP (N dogs)) (VP (V sleep)))", [2, 0], "nsubj root", "dog sleep"),
    GOLD[2],
]
