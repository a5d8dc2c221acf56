from random import Random

import ud_sample

import ramura
from ramura.data.dependencies import Dependencies, tree_fault
from ramura.tasks.dependencies.swaps import SubtreeSwaps, graft, subtrees


def parsed(text):
    """Each word is written as form/head/relation."""
    words, heads, relations = zip(*(word.split("/") for word in text.split()), strict=True)
    arcs = Dependencies([None if head == "_" else int(head) for head in heads], relations)
    tags = {"xpos": [word.upper() for word in words]}
    return ramura.Sentence(words, tags, lemmas=[word * 2 for word in words], dependencies=arcs)


def by_top(sentence):
    return {sentence.words[one.top]: one for one, _ in subtrees(sentence)}


def test_a_graft_equals_the_tree_written_out():
    host = parsed("a/2/nsubj b/4/acl c/2/obj d/0/root e/4/punct")
    donor = parsed("f/0/root g/3/det h/1/obj i/3/amod")
    assert graft(by_top(host)["c"], by_top(donor)["h"]) == parsed(
        "a/2/nsubj b/6/acl g/4/det h/2/obj i/4/amod d/0/root e/6/punct"
    )


def test_a_subtree_with_a_gap_and_a_partial_tree_stay_as_they_are():
    assert by_top(parsed("a/2/nsubj b/0/root c/1/acl")).keys() == {"c"}
    partial = parsed("a/2/nsubj b/0/root c/_/_")
    assert SubtreeSwaps([partial])(partial, Random(1)) == partial


def arcs_of(sentence):
    tags, arcs = ("ROOT", *sentence.tags["upos"]), sentence.dependencies
    pairs = enumerate(zip(arcs.heads, arcs.relations, strict=True), 1)
    return {(tags[word], relation, tags[head], head < word) for word, (head, relation) in pairs}


def test_swaps_make_new_trees_from_the_treebanks_own_kinds_of_arc(tmp_path):
    originals = list(ramura.read(ud_sample.write(tmp_path / "train", 60, 1)))
    swaps, random = SubtreeSwaps(originals), Random(1)
    swapped = [swaps(one, random) for one in originals]
    assert len({one.words for one in swapped} - {one.words for one in originals}) > 40
    assert not any(tree_fault(one.dependencies.heads) for one in swapped)
    assert set().union(*map(arcs_of, swapped)) <= set().union(*map(arcs_of, originals))
    assert {one.words[0] for one in swapped} == {"The"}
