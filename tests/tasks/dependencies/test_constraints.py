"""Decoding under what a treebank never has, from scores that the tests make up."""

from itertools import product
from random import Random

import numpy as np
import pytest
import ud_sample
from udapi.core.root import Root
from udtools.utils import get_caused_nonprojectivities

import ramura
from ramura.data.dependencies import Dependencies, tree_fault
from ramura.data.schemes.scheme import Scheme
from ramura.tasks.base.drafts import Drafts
from ramura.tasks.base.prediction import Logits, Request
from ramura.tasks.dependencies.search import crossings
from ramura.tasks.dependencies.task import DependencyOptions, DependencyParsing
from ramura.tasks.tagging.task import Tagging, TaggingOptions


@pytest.fixture(scope="module")
def treebank(tmp_path_factory):
    return list(ramura.read(ud_sample.write(tmp_path_factory.mktemp("ud") / "train", 300, 1)))


def learn(treebank, constrain=True):
    kinds = ((Tagging, TaggingOptions), (DependencyParsing, DependencyOptions))
    scheme = Scheme(name="none")
    return [
        task.learn(treebank, scheme, options(constrain=constrain), None) for task, options in kinds
    ]


def decode(tasks, gold, seed, noise, given=None):
    """From scores that favour the gold answer by 4, with noise added."""
    (tagger, parser), random = tasks, np.random.default_rng(seed)
    lengths = [len(one.words) for one in gold]
    shape = (len(gold), max(lengths) + 2)
    tags = {c: random.normal(0, noise, (*shape, len(own))) for c, own in tagger.tags.items()}
    arcs = random.normal(0, noise, (*shape, shape[1]))
    relations = random.normal(0, noise, (*shape, shape[1], len(parser.relations)))
    for number, one in enumerate(gold):
        for at, (head, relation) in enumerate(parser.target(one)):
            arcs[number, at + 1, head] += 4
            relations[number, at + 1, :, relation] += 4
            for column, own in tagger.tags.items():
                tags[column][number, at + 1, own.index(one.tags[column][at])] += 4
    drafts = Drafts(given or gold, Request(confidence=True, keep=bool(given)))
    tagger.decode(Logits(lengths, tags), drafts)
    scores = {"arcs": arcs, "relations": lambda *pairs: relations[pairs]}
    parser.decode(Logits(lengths, scores), drafts)
    return list(drafts.finish(tagger.columns))


def oddities(sentence):
    """What the sample's grammar never makes."""
    heads, relations = sentence.dependencies.heads, sentence.dependencies.relations
    arcs, found = list(zip(heads, relations, strict=True)), set()
    tag_of = {"det": "DET", "amod": "ADJ", "case": "ADP", "punct": "PUNCT", "root": "VERB"}
    under = {"det": ["nsubj", "obj", "obl"], "amod": ["nsubj", "obj", "obl"], "case": ["obl"]}
    for word, (head, relation) in enumerate(arcs, 1):
        tag, features = (sentence.tags[column][word - 1] for column in ("upos", "feats"))
        checks = {
            "repeated": arcs.count((head, relation)) > 1,
            "side": (head > word) != (relation in ("det", "amod", "case", "nsubj")),
            "under": head and relations[head - 1] not in under.get(relation, ["root"]),
            "crossing": crossings(np.array([0, *heads]))[word].any(),
            "tag": tag != tag_of.get(relation, "NOUN"),
            "features": features.split("=")[0] != {"NOUN": "Number", "VERB": "Tense"}.get(tag, "_"),
        }
        found |= {name for name, failed in checks.items() if failed}
    return found


def right_arcs(gold, found):
    pairs = ((g.dependencies, f.dependencies) for g, f in zip(gold, found, strict=True))
    rows = (zip(g.heads, g.relations, f.heads, f.relations, strict=True) for g, f in pairs)
    return sum(row[:2] == row[2:] for own in rows for row in own)


def test_what_the_treebank_never_has_is_not_predicted(treebank):
    gold = treebank[:200]
    free, bound = (decode(learn(treebank, constrain), gold, 0, 1.1) for constrain in (False, True))
    assert set().union(*map(oddities, free)) == {
        *("repeated", "side", "under", "crossing", "tag", "features")
    }
    assert sum(bool(oddities(one)) for one in free) > 80
    assert sum(bool(oddities(one)) for one in bound) <= 4
    assert right_arcs(gold, bound) > right_arcs(gold, free)
    for before, after in zip(free, bound, strict=True):
        assert oddities(before) or before == after


def test_what_the_treebank_does_have_is_allowed(treebank):
    """Here subjects and objects have one name, so that it is repeated and on both sides."""

    def merged(one):
        relations = [name.replace("nsubj", "obj") for name in one.dependencies.relations]
        return one.annotated({"dependencies": Dependencies(one.dependencies.heads, relations)})

    gold = list(map(merged, treebank))
    assert decode(learn(gold), gold[:20], 0, 0.1) == gold[:20]


def test_nonsense_still_gives_a_tree(treebank):
    for one in decode(learn(treebank), treebank[:100], 0, 30):
        heads, relations = one.dependencies.heads, one.dependencies.relations
        assert not tree_fault(heads)
        assert [head == 0 for head in heads] == [relation == "root" for relation in relations]


def test_any_part_of_a_tree_is_kept_and_helps_the_rest(treebank):
    random, gold, tasks = Random(0), treebank[:150], learn(treebank)

    def some(values, blank):
        return [value if random.random() < 0.3 else blank for value in values]

    given = [
        ramura.Sentence(
            one.words,
            {"upos": some(one.tags["upos"], "_")},
            dependencies=Dependencies(
                some(one.dependencies.heads, None), some(one.dependencies.relations, "_")
            ),
        )
        for one in gold
    ]
    free, kept = decode(tasks, gold, 1, 3), decode(tasks, gold, 1, 3, given)
    gains = 0
    for truth, before, one, after in zip(gold, free, given, kept, strict=True):
        assert not tree_fault(after.dependencies.heads)
        columns = [
            (s.tags["upos"], s.dependencies.heads, s.dependencies.relations)
            for s in (truth, before, one, after)
        ]
        for rows in zip(*columns, strict=True):
            for right, old, own, new in zip(*rows, strict=True):
                assert new == own if own not in ("_", None) else new not in ("_", None)
                gains += 0 if own not in ("_", None) else (new == right) - (old == right)
    assert gains > 100


def test_kept_arcs_stay_though_the_treebank_never_has_them(treebank):
    one = treebank[0]
    length = len(one.words)
    odd = Dependencies(
        [0, *range(1, length - 1), None], ["det", "made-up", *["nsubj"] * (length - 2)]
    )
    (found,) = decode(learn(treebank), [one], 0, 0.1, [one.annotated({"dependencies": odd})])
    assert found.dependencies.heads[:-1] == odd.heads[:-1]
    assert (found.dependencies.relations, found.tags) == (odd.relations, one.tags)
    assert found.confidence.arcs[:-1] == (1,) * (length - 1)


def test_kept_heads_must_be_part_of_a_tree(treebank):
    one = treebank[0]
    cycle = Dependencies([2, 1, *[None] * (len(one.words) - 2)], ["_"] * len(one.words))
    with pytest.raises(ramura.RamuraError, match=r"train:1: .* a cycle through word"):
        decode(learn(treebank), [one], 0, 0.1, [one.annotated({"dependencies": cycle})])


def test_crossings_are_those_that_the_validator_finds():
    for heads in product(range(6), repeat=5):
        if tree_fault(heads):
            continue
        root = Root()
        nodes = [root, *(root.create_child() for _ in heads)]
        for node, head in zip(nodes[1:], heads, strict=True):
            node.parent = nodes[head]
        expected = [
            [n.is_nonprojective(), bool(get_caused_nonprojectivities(n))] for n in nodes[1:]
        ]
        assert crossings(np.array([0, *heads]))[1:].tolist() == expected
