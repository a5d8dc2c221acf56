import json
from collections import Counter
from itertools import product

import pytest
from support import SAMPLE

import ramura
from ramura import Dependencies, Sentence
from ramura.data.sentence import Multiword
from ramura.support.errors import Source
from ramura.treebanks.stats import stats
from ramura.treebanks.typos import likely_typos


def in_file(file, *words, **more):
    return Sentence(words, source=Source(file, 1), **more)


def test_files_and_sentences_give_what_the_command_prints(cli):
    path = SAMPLE / "train.mrg"
    found = stats(path, scheme="viettreebank")
    assert found == stats(ramura.read(path), scheme="viettreebank")
    assert found == stats([path], scheme="viettreebank")
    printed = cli("stats", path, "--scheme", "viettreebank", "--json").out
    assert found.to_dict() == json.loads(printed)
    assert found.tables["labels"]["count"] == list(found.labels.values())
    assert (found.sentences, stats([]).sentences) == (70, 0)


def test_lemmas_relations_and_multiword_tokens_are_counted():
    one = Sentence(
        ("de", "les", "<b>", "les"),
        {"upos": ("ADP", "DET", "NOUN", "DET")},
        lemmas=("de", "le", "_", "le"),
        dependencies=Dependencies((3, 3, 0, None), ("case", "<det>", "root", "_")),
        multiwords=(Multiword("des", 0, 2),),
    )
    found = stats([one, one])
    assert (found.scheme, found.lemmas, found.multiword_tokens) == ("ud", {"le": 4, "de": 2}, 2)
    assert found.relations == {"case": 2, "<det>": 2, "root": 2}
    assert found.to_dict()["lemmas"] == {"words": 6, "distinct": 2}
    assert "<memory>:1, <memory>:2" in str(found)
    assert "&lt;det&gt;" in found._repr_html_()


@pytest.mark.parametrize(
    ("one", "other", "shared"),
    [
        (in_file("a", "Ana", "do", "n't", "go"), in_file("b", "ana", "don't", "go"), 1),
        (in_file("a", "我们", "喜欢"), in_file("b", "我", "们", "喜欢"), 1),
        (in_file("a", "Đà_Lạt", "-LRB-"), in_file("b", "Đà Lạt", "("), 1),
        (in_file("a", "de", "les", multiwords=(Multiword("des", 0, 2),)), in_file("b", "des"), 1),
        (in_file("a", "Ana", "go"), in_file("b", "go", "Ana"), 0),
    ],
)
def test_a_leak_is_found_whatever_the_word_boundaries(one, other, shared):
    assert len(stats([one, other]).shared) == shared


@pytest.mark.parametrize(("files", "pairs"), [(3, 3), (10, 45), (4_000, 3_999)])
def test_pairs_of_files_grow_linearly_and_name_every_file(files, pairs):
    shared = stats(in_file(f"f{n}", "same") for n in range(files)).to_dict()["shared"]
    assert len(shared) == pairs
    assert len({file for pair in shared for file in pair["files"]}) == files
    assert shared[0] == {"files": ["f0", "f1"], "sentences": 1, "lines": [["f0:1", "f1:1"]]}


def test_a_rare_label_that_is_formed_like_others_is_no_typo():
    counts = Counter(NP=900, VP=900, QNP=50, SBAR=90, QVP=2, SBARR=1, NPSBJ=1, Np=1)
    assert dict(likely_typos(counts)) == {"SBARR": "SBAR", "NPSBJ": "NP", "Np": "NP"}


def test_in_a_large_tag_set_only_odd_spellings_are_typos():
    features = product(("no", "lo", "fn", "to", "gr"), ("et", "ft"), ("nf", "þf", "þgf", "ef"))
    tags = ["_".join((*some, gender)) for some in features for gender in ("kk", "kvk", "hk")]
    counts = Counter({tag: 1 if at % 3 == 2 else 100 for at, tag in enumerate(tags)})
    assert dict(likely_typos(counts + Counter(["no_et_nf_kj"]))) == {"no_et_nf_kj": "no_et_nf_kk"}


def test_real_rare_tags_are_not_flagged(shared):
    found = stats(shared / "data/ro-rrt/ro_rrt-ud-dev.conllu")
    assert sum(count <= 3 for count in found.tags["xpos"].values()) > 100
    assert found.possible_typos == []
