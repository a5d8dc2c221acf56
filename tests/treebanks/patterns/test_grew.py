import json
import random
from itertools import permutations

import pytest
from support import read_data

from ramura import Dependencies, PatternError, Sentence, search
from ramura.treebanks.patterns.searches import read_pattern

TEXT = """\
# sent_id = a1
# genre = news
1	Les	le	DET	_	Number=Plur	2	det	_	_
2	chats	chat	NOUN	_	Number=Plur	4	nsubj:pass	_	Gloss=cat.PL
3	sont	être	AUX	_	Number=Plur	4	aux:pass	_	_
4	vus	voir	VERB	_	Number=Plur|VerbForm=Part	0	root	_	_

# sent_id = b2
1	Leur	leur	DET	_	Number=Sing|Number[psor]=Plur	3	det	_	_
2	voit	voir	VERB	_	Number=Sing	0	root	_	_
3	chat	chat	NOUN	_	Number=Sing	2	nsubj	_	_
4-5	du	_	_	_	_	_	_	_	_
4	de	de	ADP	_	_	5	case	_	_
5	le	le	DET	_	_	2	obj	_	_

"""
SENTENCES = read_data(TEXT)


def arc(sentence, head, word, *relations):
    arcs = sentence.dependencies
    return (
        word
        and arcs.heads[word - 1] == head
        and (not relations or arcs.relations[word - 1] in relations)
    )


def tag(sentence, word):
    return sentence.tags["upos"][word - 1] if word else None


def above(sentence, head, word):
    parent = sentence.dependencies.heads[word - 1] if word else None
    return parent is not None and (parent == head or above(sentence, head, parent))


# Each clause about A and B, with what it means. The nodes are numbered as in CoNLL-U.
CLAUSES = {
    "A [upos=N]": lambda s, a, b: tag(s, a) == "N",
    "A [upos<>N]": lambda s, a, b: tag(s, a) == "V",
    "A [!upos]|[upos=V, form=x]": lambda s, a, b: (
        not a or (tag(s, a), s.words[a - 1]) == ("V", "x")
    ),
    r'A [form=re"x\|y"]': lambda s, a, b: a and s.words[a - 1] in ("x", "y"),
    "A -> B": arc,
    "A -[obj]-> B": lambda s, a, b: arc(s, a, b, "obj"),
    "A -[1=obj]-> B": lambda s, a, b: arc(s, a, b, "obj", "obj:x"),
    "A -[^obj|det]-> B": lambda s, a, b: arc(s, a, b, "obj:x"),
    "A ->> B": above,
    "A -[det]-> *": lambda s, a, b: any(arc(s, a, word + 1, "det") for word in range(len(s.words))),
    "* -> A": lambda s, a, b: a > 0,
    "A < B": lambda s, a, b: b - a == 1,
    "A << B": lambda s, a, b: a < b,
    "A.upos = B.upos": lambda s, a, b: a and tag(s, a) == tag(s, b),
    "A.upos <> B.upos": lambda s, a, b: a and b and tag(s, a) != tag(s, b),
    "A.__id__ > B.__id__": lambda s, a, b: a > b,
    "length(A,B) <= 2": lambda s, a, b: abs(a - b) <= 2,
    "delta(A,B) = -1": lambda s, a, b: b - a == -1,
}


def random_sentence(generator):
    order = generator.sample(range(1, 6), 5)
    heads = {word: generator.choice(order[:at] or [0]) for at, word in enumerate(order)}
    arcs = Dependencies(
        [heads[word] for word in range(1, 6)], generator.choices(["obj", "obj:x", "det"], k=5)
    )
    words = generator.choices(["x", "y", "xy"], k=5)
    return Sentence(words, {"upos": generator.choices("NV", k=5)}, dependencies=arcs)


def random_item(generator, keyword, names, declared):
    """The item's text, and its test of a sentence with a node for each name."""
    chosen = [(generator.choice(list(CLAUSES)), *generator.sample(names, 2)) for _ in range(2)]
    written = [text.replace("A", a).replace("B", b) for text, a, b in chosen]
    written += [f"{name} []" for name in declared]
    generator.shuffle(written)

    def holds(sentence, nodes):
        at = dict(zip(names, nodes, strict=True))
        return all(CLAUSES[text](sentence, at[a], at[b]) for text, a, b in chosen)

    return f"{keyword} {{ {'; '.join(written)} }}", holds


def test_random_patterns_find_what_brute_force_finds():
    generator, fruitful = random.Random(0), 0
    sentences = [random_sentence(generator) for _ in range(4)]
    for _ in range(200):
        keyword = generator.choice(["with", "without", "without"])
        pattern, holds = random_item(generator, "pattern", "XYZ", "XYZ")
        extra, extra_holds = random_item(generator, keyword, "XYZW", "W")
        expected = [
            (sentence, nodes)
            for sentence in sentences
            for nodes in permutations(range(6), 3)
            if holds(sentence, nodes)
            and (keyword == "with")
            == any(extra_holds(sentence, (*nodes, w)) for w in range(6) if w not in nodes)
        ]
        text = " ".join(generator.sample([pattern, extra], 2))
        found = [
            (one.sentence, tuple(one.named[n].end for n in "XYZ"))
            for one in search(text, sentences)
        ]
        assert sorted(found, key=lambda one: (sentences.index(one[0]), one[1])) == expected, text
        assert read_pattern(text).count(sentences) == len(expected)
        fruitful += bool(expected)
    assert fruitful > 80


@pytest.mark.parametrize(
    ("clauses", "labels"),
    [
        ("X [upos=VERB]; X -[nsubj]-> S; X << S", "voit"),
        ("X [upos=VERB] } without { X -[1=nsubj, 2=*]-> S", "voit"),
        ("X [!lemma]", "__0__ __0__"),
        ('X [lemma="être"]', "sont"),
        ("X [Number__psor=Plur]", "Leur"),
        ("X [Gloss=/CAT.*/i]", "chats"),
        ('X [lemma=re"le"]', "Les le"),
        ('X [lemma=re"le|de"]', ""),
        ("X [textform=du]", "de"),
        ("X [deprel=det, head=3]", "Leur"),
        ("X [VerbForm]", "vus"),
        ("X [upos=VERB]; !X.VerbForm % a comment\n", "voit"),
        ("X []; X.lemma = voir; X.id < 3", "voit"),
        ("X []; H -[nsubj:pass|case]-> X;", "chats de"),
        ("X []; H -[!2, 1=nsubj]-> X", "chat"),
        ("X [upos=NOUN]; X -> A; X -> B", ""),
        ("X [upos=NOUN]; X -> A; X -> B$", "chats chat"),
        ("X [upos=DET]; e: H -> X; f: A -[root]-> B; e >< f", "Leur"),
        ("X [upos]; e: A -[obj]-> B; X << e", "chat de"),
        ("X []; e: A -[obj]-> B; f: B -> X; f << e", "de"),
        ("X []; e: A -> X; f: A -> B; e.2 = f.2; e.label <> f.label", "chats sont"),
        ("X [upos=NOUN]; meta.genre = news", "chats"),
        ('X [upos=NOUN] } global { sent_id = re"b.*"; is_not_projective', "chat"),
    ],
)
def test_each_kind_of_clause(clauses, labels):
    found = search(f"pattern {{ {clauses} }}", SENTENCES)
    assert " ".join(match.label for match in found) == labels


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("pattern { X -[E:nsubj]-> Y }", "does not have Grew's enhanced dependencies"),
        ("pattern { X -[1=obj, enhanced=yes]-> Y }", "enhanced dependencies"),
        ("pattern { X [] } commands { del_node X }", "rewriting rules"),
        ("rule r { pattern { X [] } }", "rewriting rules"),
        ("global { is_tree }", "is_tree"),
        ("pattern { X []; height(X) > 2 }", "height"),
        ("pattern { X []; X.lemma = verbs.lemma }", "lexicons"),
        ("pattern { X [lemma=verbs.lemma] }", "lexicons"),
        ("pattern { X []; X << Y }", "no node or edge is named Y"),
        ("pattern { X [] } without { Y [] } without { X < Y }", "no node or edge is named Y"),
        ("pattern { e: X -> Y; e < X }", "e must be a node"),
        ("pattern { X: X -> Y }", "both a node and an edge"),
        ("pattern { X [Number[psor]=Plur] }", "Number__psor"),
        ("pattern { X [] Y [] }", "expected ';'"),
        ("pattern { X [upos=VERB]", "the pattern ends"),
        ("V -[nsubj]-> S", "stands inside pattern"),
    ],
)
def test_what_is_lacking_or_wrong_is_refused_by_name(pattern, cause):
    with pytest.raises(PatternError, match=cause):
        read_pattern(pattern)


def test_any_pattern_is_read_or_refused():
    generator, read = random.Random(0), 0
    parts = [
        "X",
        "Y",
        "e",
        "e:",
        "*",
        "->",
        "->>",
        "-[",
        "]->",
        "[",
        "]",
        ";",
        ";",
        "<<",
        "<",
        "><",
        ".",
        "=",
        "!",
        "|",
        "X [] ",
        "X -> Y",
        "e: X -> Y",
        ".upos",
        "} without {",
        "} with {",
        "2",
    ]
    for _ in range(3000):
        text = "".join(generator.choices(parts, k=generator.randint(1, 4)))
        try:
            pattern = read_pattern(f"pattern {{ {generator.choice(['e: X -> Y;', ''])} {text} }}")
        except PatternError:
            continue
        assert pattern.count(SENTENCES) == len(list(pattern.find(SENTENCES)))
        read += 1
    assert read > 100


def test_the_command_prints_matches_and_counts(cli):
    def out(*arguments):
        outcome = cli("search", "pattern { e: V -[1=nsubj]-> S }", *arguments, stdin=TEXT.encode())
        assert (outcome.code, outcome.err) == (0, "")
        return outcome.out

    assert out().splitlines()[0].endswith(" Les [chats sont vus]  | V=4:vus S=2:chats e=nsubj:pass")
    assert out("--count") == "2\n"
    assert out("--to", "sentences") == TEXT
    assert "> chats" in out("--to", "text")
    assert out("--to", "tsv").splitlines()[2].endswith("\tvoit\tchat\tnsubj")
    record = json.loads(out("--to", "jsonl", "--limit", 1))
    assert (record["id"], record["named"]["S"]["start"]) == ("a1", 1)
    assert out("--by", "V.lemma") == "V.lemma\tcount\nvoir\t2\n"
    keys = ["V#S", "e.2", "delta(V,S)", "V.VerbForm/upos", "meta.genre"]
    assert out(*(part for key in keys for part in ("--by", key))).splitlines()[1:] == [
        "S << V\tpass\t-2\tPart\tnews\t1",
        "V << S\t_\t1\tVERB\t_\t1",
    ]


def test_counts_in_python():
    found = search("pattern { X [upos=DET|NOUN] }", SENTENCES, by="X.upos")
    assert found.counts == {("DET",): 3, ("NOUN",): 2}
    assert found.tables["counts"]["count"] == [3, 2]
    assert found.to_dict()["counts"][0] == {"X.upos": "DET", "count": 3}
    assert str(found).splitlines()[-1].split() == ["NOUN", "2"]
