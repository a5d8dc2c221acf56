"""NEGRA export and TIGER-XML, whose phrases may have gaps."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import INPUTS, read_data, tree

import ramura
from ramura import InputError

# Darüber muss nachgedacht werden: both verb phrases have a gap.
WORDS = [
    ("Darüber", "PROAV", "MO", 500),
    ("muss", "VMFIN", "HD", 502),
    ("nachgedacht", "VVPP", "HD", 500),
    ("werden", "VAINF", "HD", 501),
    (".", "$.", "--", 0),
]
PHRASES = [("VP", "OC", 501), ("VP", "OC", 502), ("S", "--", 0)]
RAISED = """(TOP (S (PROAV Darüber) (VMFIN muss)
  (VP-OC (VP-OC (VVPP nachgedacht)) (VAINF werden))) ($. .))"""


def negra(words=WORDS, phrases=PHRASES):
    rows = [f"{w}\t\t{w.lower()}\t{tag}\tSg\t{edge}\t{up}\t%% a note" for w, tag, edge, up in words]
    rows += [
        f"#{n}\t--\t{cat}\t--\t{e}\t{up}\tSB\t500" for n, (cat, e, up) in enumerate(phrases, 500)
    ]
    return "#BOS 1 0 0 0\n" + "\n".join(rows) + "\n#EOS 1\n"


def tiger(words=WORDS, phrases=PHRASES):
    edges = [(n, *node[-2:]) for n, node in (*enumerate(words), *enumerate(phrases, 500))]
    lines = ['<s id="s1"><graph root="0"><terminals>']
    lines += [
        f'<t id="{n}" word="{w}" lemma="{w.lower()}" pos="{tag}" morph="Sg"/>'
        for n, (w, tag, *_) in enumerate(words)
    ]
    lines.append("</terminals><nonterminals>")
    for n, (cat, *_) in (*enumerate(phrases, 500), (0, ["VROOT"])):
        lines.append(f'<nt id="{n or "root"}" cat="{cat}">')
        lines += [f'<edge label="{e}" idref="{child}"/>' for child, e, up in edges if up == n]
        lines.append("</nt>")
    return "\n".join(lines) + "</nonterminals></graph>\n</s>\n"


HEADERS = {
    negra: "%% a corpus\n#FORMAT 4\n#BOT ORIGIN\n0 news\n#EOT ORIGIN\n",
    tiger: '<?xml version="1.0"?>\n<corpus id="c"><head/><body>\n',
}


def corpus(write, *sentences):
    return HEADERS[write] + "".join(sentences) + ("</body></corpus>" if write is tiger else "")


def test_negra_version_3():
    assert list(ramura.read(INPUTS / "negra.export")) == [
        tree("(S (NP-SB (ART Der) (NN Hund)) (VVFIN bellt))")
    ]


@pytest.mark.parametrize("write", HEADERS)
def test_a_discontinuous_tree_is_made_continuous_and_counted(write, caplog):
    comma = [("a", "N", "NK", 500), (",", "$,", "--", 0), ("b", "N", "NK", 500)]
    first, second = read_data(corpus(write, write(), write(comma, [("NP", "--", 0)])))
    assert (first.words, first.tree) == (tree(RAISED).words, tree(RAISED).tree)
    assert (first.lemmas[0], first.tags["xpos"][0], first.tags["morph"][0]) == (
        "darüber",
        "PROAV",
        "Sg",
    )
    assert first.id == {negra: "1", tiger: "s1"}[write]
    assert second.tree.brackets == (("NP", 0, 3),)
    assert "1 of 2 trees are discontinuous" in caplog.text


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (negra(phrases=[("A", "--", 501), ("B", "--", 502), ("C", "--", 500)]), "cycle"),
        (negra(phrases=PHRASES[:2]), "not defined"),
        (negra().replace("#EOS 1\n", ""), "#EOS"),
        (tiger().replace('idref="1"', 'idref="9"'), "not defined"),
    ],
    ids=range(4),
)
def test_a_bad_sentence_is_an_error_and_can_be_skipped(bad, cause):
    write = tiger if bad.startswith("<") else negra
    text = corpus(write, write(), bad, write())
    with pytest.raises(InputError, match=rf"data:\d+: .*{cause}"):
        read_data(text)
    assert len(read_data(text, skip_invalid=True)) == 2


@pytest.mark.parametrize("bad", [tiger().replace("</s>", ""), tiger().replace("muss", "&")])
def test_nothing_after_malformed_xml_can_be_trusted(bad):
    with pytest.raises(InputError, match=r"data:\d+: bad XML"):
        read_data(corpus(tiger, tiger(), bad, tiger()), skip_invalid=True)


def test_a_subcorpus_is_a_document():
    text = corpus(tiger, f'<subcorpus name="news">{tiger()}</subcorpus>', tiger())
    assert [one.document for one in read_data(text)] == ["news", None]


@given(st.data())
def test_any_graph_keeps_its_words_and_phrases_in_both_formats(data):
    count = data.draw(st.integers(1, 4))
    ups = [data.draw(st.sampled_from([0, *range(501 + n, 500 + count)])) for n in range(count)]
    more = data.draw(st.lists(st.sampled_from([0, *range(500, 500 + count)]), max_size=5))
    parents = data.draw(st.permutations([*range(500, 500 + count), *more]))
    words = [(f"w{n}", "N", "--", up) for n, up in enumerate(parents)]
    phrases = [(f"P{n}", "--", up) for n, up in enumerate(ups)]
    (one,), (two,) = read_data(negra(words, phrases)), read_data(tiger(words, phrases))
    assert one == two
    assert one.words == tuple(word for word, *_ in words)
    assert sorted(bracket.label for bracket in one.tree.brackets) == [cat for cat, *_ in phrases]


def test_a_format_that_is_only_read_is_split_as_jsonl(cli, tmp_path):
    assert cli("split", "-", "--out", tmp_path, "--tail", 1, stdin=negra().encode() * 2).code == 0
    assert list(ramura.read(tmp_path / "dev.jsonl")) == read_data(negra())
    with pytest.raises(ramura.RamuraError, match="can only be read"):
        ramura.write([], tmp_path / "out", format="negra")
