"""Ramura's counts against those of UD's own scorer, on badly cut and annotated sentences."""

import io
import random
from dataclasses import replace

import pytest
from support import read_data
from udtools import udeval

import ramura
from ramura import Dependencies, InputError, Sentence
from ramura.data.schemes.scheme import load_scheme
from ramura.scoring.raw import score_raw
from ramura.tasks.base.metric_counts import Accuracy
from ramura.tasks.segmentation.running_text import own_tokens, write_out

UD = load_scheme("ud")
# The choices for the columns from LEMMA to DEPREL, without HEAD.
CHOICES = (
    ["x", "y", "_"],
    ["NOUN", "ADP"],
    ["N", "P", "_"],
    ["_", "Case=Nom", "Typo=Yes", "Case=Nom|Number=Sing", "Number=Sing|Case=Nom"],
    ["nsubj", "obl", "obl:agent", "det", "case", "punct"],
)


class Word:
    def __init__(self, form, columns):
        self.form, self.columns, self.head = form, list(columns), None


def random_word(rng, form):
    return Word(form, map(rng.choice, CHOICES))


def random_token(rng, form):
    """Its form and its words: itself, its exact parts, or other words."""
    kind = rng.random()
    if kind < 0.15 and len(form) > 1 and " " not in form:
        parts = [form[0], form[1:]]
    else:
        parts = rng.choices(["a", "A", "b", "ab"], k=rng.randint(2, 3)) if kind < 0.3 else [form]
    return form, [random_word(rng, part) for part in parts]


def attach(rng, sentence):
    """Make the heads a tree, keeping as many as a simple pass can."""
    words = [word for _, parts in sentence for word in parts]
    known, root = set(words), next((word for word in words if word.head is None), words[0])
    root.head = None
    for word in words:
        if word is not root and word.head not in known:
            word.head = root
    for word in rng.sample(words, len(words) // 4):
        above = head = rng.choice(words)
        while above not in (None, word):
            above = above.head
        if above is None:
            word.head = head
    return sentence


def random_treebank(rng):
    forms = ["a", "b", "ab", "Ab", "bab", "a b"]
    sentences = ([random_token(rng, f) for f in rng.choices(forms, k=6)] for _ in range(8))
    return [attach(rng, sentence) for sentence in sentences]


def spoil(rng, sentences, *, recut):
    """Change some annotation in place; with ``recut``, some tokens and sentence ends too."""
    spoiled = [[]]
    for sentence in sentences:
        for at, (form, words) in enumerate(sentence, 1):
            for word in words:
                if rng.random() < 0.2:
                    column = rng.randrange(len(CHOICES))
                    word.columns[column] = rng.choice(CHOICES[column])
            kind, last = rng.random() if recut else 1, spoiled[-1]
            if kind < 0.08 and last:
                last[-1] = random_token(rng, last[-1][0] + form)
            elif kind < 0.16 and len(form) > 1:
                last += [random_token(rng, part.strip()) for part in (form[0], form[1:])]
            else:
                last.append(random_token(rng, form) if kind < 0.24 else (form, words))
            if (at == len(sentence)) != (recut and rng.random() < 0.05):
                spoiled.append([])
    return [attach(rng, sentence) for sentence in spoiled if sentence]


def as_conllu(sentences):
    lines = []
    for sentence in sentences:
        number = {w: n for n, w in enumerate((w for _, parts in sentence for w in parts), 1)}
        for form, words in sentence:
            if len(words) > 1:
                lines.append(f"{number[words[0]]}-{number[words[-1]]}\t{form}" + "\t_" * 8)
            for word in words:
                *columns, relation = word.columns
                row = number[word], word.form, *columns, number.get(word.head, 0), relation
                lines.append("\t".join(map(str, row)) + "\t_\t_")
        lines.append("")
    return "\n".join(lines) + "\n"


def from_file(path):
    sentences = []
    for one in ramura.read(path):
        columns = (
            one.lemmas,
            *map(one.column, ("upos", "xpos", "feats")),
            one.dependencies.relations,
        )
        words = [Word(form, rest) for form, *rest in zip(one.words, *columns, strict=True)]
        for word, head in zip(words, one.dependencies.heads, strict=True):
            word.head = words[head - 1] if head else None
        tokens = [(word.form, [word]) for word in words]
        for form, start, end in reversed(one.multiwords):
            tokens[start:end] = [(form, words[start:end])]
        sentences.append(tokens)
    return sentences


def assert_as_udeval(scores, gold, predicted, *, without=()):
    files = (udeval.load_conllu(io.StringIO(text), "", {}) for text in (gold, predicted))
    expected = udeval.evaluate(*files)
    names = {"upos": "UPOS", "xpos": "XPOS", "feats": "UFeats"}
    ours = {names[column]: score for column, score in scores.tags.items()}
    ours |= {name.title(): score for name, score in (scores.segmentation or {}).items()}
    ours |= {
        n: getattr(scores.dependencies, n.lower()) for n in ("UAS", "LAS", "CLAS", "MLAS", "BLEX")
    }
    ours["Lemmas"] = scores.lemmas
    for name in ours.keys() - {"Multiword_Tokens", *without}:
        score, theirs = ours[name], expected[name]
        right = score.correct if isinstance(score, Accuracy) else score.matched
        assert (right, score.f1) == (theirs.correct, pytest.approx(100 * theirs.f1)), name
    for name, figure in scores._headlines().items():
        matched, truths, answers = map(sum, zip(*scores.by_sentence[name], strict=True))
        assert 200 * matched / (truths + answers) == pytest.approx(figure), name


def score_texts(gold, predicted):
    sides = (read_data(text, format="conllu") for text in (gold, predicted))
    return ramura.score(*sides, raw=True)


def test_from_raw_text():
    rng = random.Random(1)
    for _ in range(60):
        sentences = random_treebank(rng)
        gold, predicted = as_conllu(sentences), as_conllu(spoil(rng, sentences, recut=True))
        scores = score_texts(gold, predicted)
        assert_as_udeval(scores, gold, predicted)
        rows = map(sum, zip(*scores.by_sentence["sentence_f1"], strict=True))
        assert list(rows) == list(vars(scores.segmentation["sentences"]).values())


def test_given_gold_words():
    """A gold XPOS of ``_`` is then not counted, so that column differs."""
    rng = random.Random(2)
    for _ in range(15):
        sentences = random_treebank(rng)
        gold, predicted = as_conllu(sentences), as_conllu(spoil(rng, sentences, recut=False))
        scores = ramura.score(*(read_data(text, format="conllu") for text in (gold, predicted)))
        assert_as_udeval(scores, gold, predicted, without=["XPOS"])


@pytest.mark.parametrize("treebank", ["fr-sequoia", "vi-ud"])
def test_on_a_real_treebank(shared, treebank):
    (path,) = (shared / "data" / treebank).glob("*dev.conllu*")
    sentences = from_file(path)[:100]
    gold = as_conllu(sentences)
    predicted = as_conllu(spoil(random.Random(3), sentences, recut=True))
    assert_as_udeval(score_texts(gold, predicted), gold, predicted)


def row(number, form, head="_"):
    return f"{number}\t{form}\t{form}\tX\t_\t_\t{head}\tdep\t_\t_\n"


def test_multiword_tokens_in_running_text():
    split = row("1-2", "des") + row(1, "de", 3) + row(2, "les", 3) + row(3, "amis", 0)
    parts = row("1-2", "don't") + row(1, "do", 0) + row(2, "n't", 1)
    texts = f"{split}\n{parts}\n", f"{row(1, 'des', 2)}{row(2, 'amis', 0)}\n{parts}\n"
    sides = (read_data(text, format="conllu") for text in texts)
    placed = (write_out((one, own_tokens(one, UD)) for one in side).sentences for side in sides)
    scores = score_raw(*placed, scheme=UD, level="whole")
    assert_as_udeval(scores, *texts)
    assert vars(scores.segmentation["multiword_tokens"]) == {
        "matched": 1,
        "gold": 2,
        "predicted": 1,
    }


def test_the_command_matches_other_words_only_when_asked(cli, tmp_path):
    (tmp_path / "gold").write_text(f"{row(1, 'New', 2)}{row(2, 'York', 0)}{row(3, '!', 2)}\n")
    (tmp_path / "other").write_text(f"{row(1, 'New York', 0)}{row(2, '!', 1)}\n")
    refused = cli("score", tmp_path / "gold", tmp_path / "other")
    assert (refused.code, "ramura score --raw" in refused.err) == (1, True)
    printed = cli("score", tmp_path / "gold", tmp_path / "other", "--raw").out
    assert {"F1 of words 40.00", "LAS 0.00"} <= {" ".join(s.split()) for s in printed.splitlines()}


@pytest.mark.parametrize("format", ["conllu", "jsonl"])
@pytest.mark.parametrize("raw", [False, True])
def test_copied_layers_are_not_scored_from_a_file(tmp_path, format, raw):
    (gold,) = read_data(f"{row(1, 'a', 2)}{row(2, 'b', 0)}\n", format="conllu")
    marked = replace(gold, copied=("lemmas", "dependencies"))
    ramura.write([marked], tmp_path / "predicted", format=format)
    scores = ramura.score([gold], tmp_path / "predicted", raw=raw)
    assert (scores.lemmas, scores.dependencies, scores.tags["upos"].accuracy) == (None, None, 100)


def test_another_text_is_an_error_that_shows_where():
    gold = f"{row(1, 'one', 0)}\n{row(1, 'two', 0)}\n"
    with pytest.raises(
        InputError, match=r"data:3: .* after 'onet': it has 'oo' where gold has 'wo'"
    ):
        score_texts(gold, gold.replace("two", "too"))


def parsed(heads, relations=("root", "obj", "det")):
    return Sentence(tuple("abc"), dependencies=Dependencies(heads, relations))


def test_a_missing_gold_head_is_not_counted_and_a_missing_predicted_one_is_wrong():
    found = ramura.score([parsed((0, 1, None))], [parsed((0, None, 1))]).dependencies
    assert (found.las.gold, found.las.f1, found.mlas, found.blex) == (2, 50, None, None)


def test_relations_that_are_not_uds_have_no_clas():
    sentence = parsed((0, 1, 1), ("root", "SBJ", "OBJ"))
    found = ramura.score([sentence], [sentence]).dependencies
    assert (found.las.f1, found.clas) == (100, None)
