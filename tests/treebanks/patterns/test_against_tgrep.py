"""NLTK's tgrep is the judge of what a pattern matches."""

import random

import pytest
from nltk import tgrep
from nltk.tree import ParentedTree
from support import read_data

import ramura
from ramura.treebanks.patterns.searches import read_pattern

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")  # NLTK's, from pyparsing.

OPERATORS = """< > << >> <, >, <- >- <' >' <1 <2 >2 <-1 <-2 >-2 <: >: <<, <<1 >>, <<' >>' <<: >>:
    . , .. ,, $ $. $, $.. $,, % %. %,,""".split()  # noqa: SIM905
ON_ICON = [
    *(f"NP {operator} NP|VP|NNO|PP" for operator in OPERATORS),
    *("__", "__ < yang", "NNO|NNP", "/^.$/", 'PUN < ","', r'PUN < "\""', 'i@"di"', "i@/^per.*an$/"),
    "VP << /^NN/ !> S",
    "NP [< PP | < RPN] & !>> PP",
    "NP ![< NNO | < NNP] < PRN | < NUM",
    "S < (NP $. (VP <, VBT))",
    "PP < (PPO < di|ke|dari); CP <, CSN",
    "@ N /^NN/; @ V /^VB/; VP < (@V . @N)",
    "@ N /^NP/; @ V /^VP/; S <, @N=n <2 @V : =n < PRN",
]


class Node(ParentedTree):
    """tgrep compares subtrees by value in ``>>,`` and ``>>'``, and so confuses equal ones."""

    def __eq__(self, other):
        return self is other


def with_words_as_nodes(text):
    """tgrep cannot leave a word that is a string, as its own list of known issues says."""
    return Node.fromstring(text, read_leaf=lambda word: Node(word, []))


def random_tree(generator, depth):
    if not depth or generator.random() < 0.25:
        return f"({generator.choice('ANV')} {generator.choice('xyA')})"
    children = [random_tree(generator, depth - 1) for _ in range(generator.randint(1, 3))]
    return f"({generator.choice('AB')} {' '.join(children)})"


def random_pattern(generator, depth):
    def relation():
        negation = generator.choice(["", "", "!"])
        if generator.random() < 0.2:
            return f"{negation}[{relation()} {generator.choice('|& ')} {relation()}]"
        return f"{negation}{generator.choice(OPERATORS)} ({random_pattern(generator, depth - 1)})"

    node = generator.choice(["A", "B", "__", "__", "N|V|x", "/[AB]/", '"y"', "i@/a/"])
    count = generator.randint(depth == 2, depth)
    return f"{node} " + generator.choice([" ", " & ", " | "]).join(relation() for _ in range(count))


def described(tree):
    """The label and the span of each node, in tgrep's order."""
    positions = tree.treepositions()
    words = [position for position in positions if not len(tree[position])]
    under = {p: [at for at, word in enumerate(words) if word[: len(p)] == p] for p in positions}
    return [(tree[p], (tree[p].label(), under[p][0], under[p][-1] + 1)) for p in positions]


def test_random_patterns_find_the_same_nodes_in_random_trees():
    generator, fruitful = random.Random(0), 0
    texts = [random_tree(generator, 3) for _ in range(10)]
    texts += ["(N x)", "(TOP (N x))", "(ROOT (N x) (A (V y)))"]
    sentences = read_data("\n".join(texts), format="brackets")
    nodes = [node for text in texts for node in described(with_words_as_nodes(text))]
    patterns = [f"__ {operator} A" for operator in OPERATORS]
    for text in patterns + [random_pattern(generator, 2) for _ in range(80)]:
        matches = tgrep.tgrep_compile(text)
        expected = [description for node, description in nodes if matches(node)]
        found = [(one.label, one.start, one.end) for one in read_pattern(text).find(sentences)]
        assert found == expected, text
        fruitful += bool(found)
    assert fruitful > 75


def test_counts_on_indonesian_trees(shared):
    path = shared / "data/id-icon/dev.txt"
    lines, brackets = path.read_text("utf-8").splitlines()[:60], {"-LRB-": "(", "-RRB-": ")"}
    trees = [
        ParentedTree.fromstring(line, read_leaf=lambda w: brackets.get(w, w)) for line in lines
    ]
    nodes = [tree[position] for tree in trees for position in tree.treepositions()]
    sentences = list(ramura.read(path))[:60]
    for text in ON_ICON:
        expected = sum(map(bool, map(tgrep.tgrep_compile(text), nodes)))
        in_tregex = text.replace(": =n < PRN", ": (=n < PRN)")
        assert read_pattern(in_tregex).count(sentences) == expected, text
