"""Writing CoNLL-U. A sentence that was read from it keeps its lines, but for what has changed."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from ramura.data.dependencies import Dependencies
from ramura.data.formats import conllu_comments as comments
from ramura.data.formats import conllu_misc as misc
from ramura.data.layers import FEATURES, NO_TAG
from ramura.data.sentence import Sentence
from ramura.data.text.escapes import escape, unescape
from ramura.data.text.passages import NOWHERE, Place
from ramura.data.text.spacing import Token, spaced_as_in, tokens_of

COLUMNS = ("ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC")
ID, FORM, LEMMA, UPOS, XPOS, FEATS, HEAD, RELATION, ENHANCED, MISC = range(len(COLUMNS))
TAG_COLUMNS = {"upos": UPOS, "xpos": XPOS, FEATURES: FEATS}
RANGE = re.compile(r"([0-9]{1,9})-([0-9]{1,9})")
EMPTY_NODE = re.compile(r"[0-9]+\.[0-9]+")
EMPTY_SENTENCE = "# empty_sentence"
# Keys of ``Sentence.extras``: the lines that it was read from, and the layers that they held.
LINES, AS_READ = "conllu", "conllu layers"


def held(sentence: Sentence) -> tuple[object, ...]:
    """All of a sentence that its rows hold. The dependencies come first."""
    tags = (sentence.tags.get(name) for name in TAG_COLUMNS)
    fields = sentence.words, sentence.lemmas, sentence.multiwords, sentence.filled
    return sentence.dependencies, *fields, *tags


def _composed(sentence: Sentence) -> Sentence:
    """UD requires NFC, and a word of raw text, and so its lemma, can span a line break."""

    def clean(text: str) -> str:
        return unicodedata.normalize("NFC", " ".join(text.split()) if sentence.offsets else text)

    written = "".join((*sentence.words, *(sentence.lemmas or ()), sentence.text or ""))
    if clean(written) == written:
        return sentence
    return replace(
        sentence,
        words=tuple(map(clean, sentence.words)),
        lemmas=sentence.lemmas and tuple(map(clean, sentence.lemmas)),
        multiwords=tuple(one._replace(form=clean(one.form)) for one in sentence.multiwords),
        text=sentence.text if sentence.offsets or not sentence.text else clean(sentence.text),
    )


def _tokens(sentence: Sentence) -> list[Token]:
    """The words, with those of a multiword token, or with shared offsets, as one token."""
    joined = {start: Token(form, end - start) for form, start, end in sentence.multiwords}
    at = 0
    for token in tokens_of(sentence):
        if token.words > 1:
            joined.setdefault(at, token._replace(text=unicodedata.normalize("NFC", token.text)))
        at += token.words
    tokens, at, offsets = [], 0, sentence.offsets
    while at < len(sentence.words):
        token = joined.get(at) or Token(sentence.words[at])
        at += token.words
        touches_next = offsets and at < len(offsets) and offsets[at - 1][1] == offsets[at][0]
        tokens.append(token._replace(space=False) if touches_next else token)
    return tokens


def _new_lines(sentence: Sentence, number: int) -> Iterator[str]:
    """Comments and blank rows for a sentence from another format.

    A sentence with dependencies can be valid UD, so it gets the comments that UD requires.
    """
    tokens = _tokens(sentence)
    spaced = spaced_as_in(sentence.text, tokens) if sentence.text and not sentence.offsets else None
    tokens = spaced or tokens
    if sentence.id is not None or (sentence.dependencies and tokens):
        yield f"# sent_id = {number if sentence.id is None else escape(sentence.id)}"
    if tokens and (spaced or sentence.offsets or sentence.dependencies):
        text = "".join(escape(one.text) + (" " if one.space else "") for one in tokens)
        yield f"# text = {text.rstrip()}"
    done, blanks = 0, "\t_" * (MISC - LEMMA)
    for token, notes in zip(tokens, misc.spacing_cells(sentence, tokens), strict=True):
        if token.words > 1:
            yield f"{done + 1}-{done + token.words}\t{escape(token.text)}{blanks}\t{notes}"
            notes = "_"
        for word in range(done + 1, done + token.words + 1):
            yield f"{word}\t_{blanks}\t{notes}"
        done += token.words


def _kept_lines(sentence: Sentence) -> Sequence[str]:
    """The lines that the sentence was read from, unless its words have been cut differently."""
    lines: Sequence[str] = sentence.extras.get(LINES, ())
    ids = [line.partition("\t")[0].strip(" ") for line in lines]
    spans = (RANGE.fullmatch(one) for one in ids if "-" in one)
    ranges = [(int(span[1]) - 1, int(span[2])) for span in spans if span]
    same_ranges = not sentence.multiwords or ranges == [one[1:] for one in sentence.multiwords]
    return lines if same_ranges and sum(map(str.isdecimal, ids)) == len(sentence.words) else ()


def _columns(sentence: Sentence) -> dict[int, Sequence[str]]:
    """The sentence's layers, by the index of their column. One that it lacks is blank."""
    blank, arcs = (NO_TAG,) * len(sentence.words), sentence.dependencies
    return {
        FORM: sentence.words,
        LEMMA: sentence.lemmas or blank,
        **{at: sentence.tags.get(name, blank) for name, at in TAG_COLUMNS.items()},
        HEAD: [NO_TAG if head is None else str(head) for head in arcs.heads] if arcs else blank,
        RELATION: arcs.relations if arcs else blank,
    }


def _enhanced(given: Sequence[str], arcs: Dependencies | None) -> list[str]:
    """An enhanced graph for new heads: the basic tree, and the given arcs from empty nodes.

    The input's other arcs would pass for predictions, and with none its empty nodes are invalid.
    """
    cells = []
    for at, cell in enumerate(given):
        kept = [arc for arc in cell.split("|") if EMPTY_NODE.fullmatch(arc.partition(":")[0])]
        if arcs and arcs.heads[at] is not None:
            relation = arcs.relations[at]  # The enhanced graph has no orphans.
            kept.append(f"{arcs.heads[at]}:{'dep' if relation.startswith('orphan') else relation}")
        kept.sort(key=lambda arc: [int(part) for part in arc.partition(":")[0].split(".")])
        cells.append("|".join(kept) or NO_TAG)
    return cells


def _updated(sentence: Sentence, lines: Sequence[str], *, new_heads: bool) -> list[str]:
    rows = [line.split("\t") for line in lines]
    words = [row for row in rows if row[ID].strip(" ").isdecimal()]
    columns = _columns(sentence)
    if new_heads and any(row[ENHANCED].strip("_ ") for row in words):
        columns[ENHANCED] = _enhanced([row[ENHANCED] for row in words], sentence.dependencies)
    for at, values in columns.items():
        for row, value in zip(words, values, strict=True):
            cell = row[at]
            if (cell != value or "\\" in cell) and unescape(cell.strip(" ") or NO_TAG) != value:
                row[at] = escape(value)
    cells = [row[MISC] for row in words]
    if sentence.filled or misc.read_filled(cells):
        for row, cell in zip(words, misc.with_filled(cells, sentence.filled), strict=True):
            row[MISC] = cell
    forms = {f"{start + 1}-{end}": form for form, start, end in sentence.multiwords}
    for row in rows if forms else ():
        if row[ID] in forms and unescape(row[FORM].strip(" ")) != forms[row[ID]]:
            row[FORM] = escape(forms[row[ID]])
    return ["\t".join(row) for row in rows]


def lines_of(sentence: Sentence, number: int = 1) -> list[str]:
    """The sentence's rows and comments, apart from those that depend on the sentence before."""
    as_read = sentence.extras.get(AS_READ)
    # Any other object, even an equal one, is a prediction or a correction.
    new_heads = not as_read or sentence.dependencies is not as_read[0]
    if not new_heads and as_read == held(sentence):
        lines = list(sentence.extras[LINES])
    elif kept := _kept_lines(sentence):
        lines = _updated(sentence, kept, new_heads=new_heads)
    else:
        if sentence.offsets or sentence.copied is not None:  # From a model, not a treebank.
            sentence = _composed(sentence)
        lines = _updated(sentence, list(_new_lines(sentence, number)), new_heads=False)
    if not sentence.words and EMPTY_SENTENCE not in lines:
        lines.append(EMPTY_SENTENCE)
    return comments.with_fields(lines, sentence)


def write(sentence: Sentence, number: int = 1, after: Place = NOWHERE) -> str:
    return "\n".join(comments.with_place(lines_of(sentence, number), sentence, after)) + "\n\n"


def write_file(sentences: Iterable[Sentence], after: Place | None) -> Iterator[str]:
    for number, sentence in enumerate(sentences, 1):
        yield write(sentence, number, after or NOWHERE)
        after = sentence.place
