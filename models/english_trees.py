"""English constituency trees from MASC, GUM and CRAFT, brought to one set of conventions.

These are the Penn Treebank's phrases and function tags, with the word tags of EWT.
"""

import re
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path

from prose import shuffled

from ramura.data.formats.notation import format_tree
from ramura.data.formats.reader import read
from ramura.data.schemes import leaves
from ramura.data.sentence import Sentence
from ramura.data.tree import Bracket, Tree

# Trees in bracket notation, each under its words.
_Trees = dict[tuple[str, ...], str]

CRAFT_SENTENCES = 2500

# Whole documents: letters, articles, a travel guide, non-fiction, a story and conversation.
MASC_DEV = {
    "110CYL068",
    "113CWL017",
    "116CUL033",
    "118CWL049",
    "Article247_327",
    "Article247_500",
    "HistoryJerusalem",
    "PolkMaria",
    "RindnerBonnie",
    "chZ",
    "lw1",
}
# Newswire and Switchboard are sold under other terms elsewhere. EWT tests on Enron's email.
_MASC_LEFT_OUT = re.compile(r"wsj_|2000|A1\.|sw\d|(?i:enron)")
# GUM's licence allows commercial use of these genres. Two hearings come from collections with
# stricter terms of their own, Oyez and the Santa Barbara Corpus.
_GUM_KEPT = re.compile(r"GUM_(academic|bio|court(?!_carpet|_insanity)|interview|news|voyage)_")

_PHRASES = re.compile(
    "S|SBARQ?|SINV|SQ|(WH)?(ADJP|ADVP|NP|PP)|CONJP|FRAG|INTJ|LST|NAC|PRN|PRT|QP|RRC|UCP|VP|X"
)
_FUNCTIONS = re.compile(
    "ADV|BNF|CLF|CLR|DIR|DTV|EXT|HLN|LGS|LOC|MNR|NOM|PRD|PRP|PUT|SBJ|TMP|TPC|TTL|VOC"
)
# These give way to their children. GUM has no NML, so noun phrases are flat in all three corpora.
_UNWRAPPED = {"CAPTION", "HEADING", "TITLE", "NML", "NX"}
# Null elements, and MASC's markup and marks of speech units.
_NOT_WORDS = {"-NONE-", "CODE", "SU"}
_TAG = re.compile(r"[A-Z]{2,4}\$?|-[LR]RB-|[.,:$]|``|''")
_WH_TAGS = {"WDT", "WP", "WP$"}
_SAME_TAGS = {"-LSB-": "-LRB-", "-RSB-": "-RRB-"}
_SAME_WORDS = {"``": '"', "''": '"', "`": "'", "-LSB-": "[", "-RSB-": "]"}


def masc_train(folder: Path) -> list[str]:
    """The other documents, without the stock sentences that dev's letters have too."""
    dev = _masc(folder, dev=True)
    return [tree for words, tree in _masc(folder, dev=False).items() if words not in dev]


def masc_dev(folder: Path) -> list[str]:
    return list(_masc(folder, dev=True).values())


def _masc(folder: Path, *, dev: bool) -> _Trees:
    files = folder.glob("1/original-annotations/Penn_Treebank/*.mrg*")
    kept = (file for file in files if not _MASC_LEFT_OUT.match(file.name))
    return _trees(file for file in kept if (file.stem in MASC_DEV) == dev)


def gum(folder: Path) -> list[str]:
    files = (file for file in folder.glob("const/*.ptb") if _GUM_KEPT.match(file.name))
    return list(_trees(files).values())


def craft(folder: Path) -> list[str]:
    """A sample of the training articles' sentences."""
    articles = (folder / "articles/ids/craft-ids-train.txt").read_text("utf-8").split()
    trees = _trees(folder / f"structural-annotation/treebank/penn/{one}.tree" for one in articles)
    return shuffled(trees.values())[:CRAFT_SENTENCES]


def _trees(files: Iterable[Path]) -> _Trees:
    """The files' usable trees. Of those with the same words, only the first."""
    trees: _Trees = {}
    paths = sorted(files, key=Path.as_posix)
    for raw in read(paths, format="brackets", skip_invalid=True):
        if sentence := conform(raw):
            trees.setdefault(sentence.words, format_tree(sentence))
    return trees


def conform(sentence: Sentence) -> Sentence | None:
    """The sentence in the common conventions, or ``None`` if it does not fit them.

    That leaves out CRAFT's citations (CIT), MASC's false starts (EDITED) and damaged trees.
    """
    sentence = leaves.keep(sentence, [tag not in _NOT_WORDS for tag in sentence.column("xpos")])
    brackets = []
    for label, start, end in sentence.tree.brackets if sentence.tree else ():
        phrase, *rest = re.split("[-=]", label)
        if _PHRASES.fullmatch(phrase):
            label = "-".join([phrase, *filter(_FUNCTIONS.fullmatch, rest)])
            brackets.append(Bracket(label, start, end))
        elif phrase not in _UNWRAPPED:
            return None
    if not brackets or brackets[0][1:] != (0, len(sentence.words)):
        return None
    words = tuple(_SAME_WORDS.get(word, word) for word in sentence.words)
    tags = _tags(words, sentence.column("xpos"), brackets)
    if not all(map(_TAG.fullmatch, tags)):
        return None
    return Sentence(words, {"xpos": tags}, Tree(_with_wh_phrases(brackets, tags)))


def _with_wh_phrases(brackets: list[Bracket], tags: tuple[str, ...]) -> tuple[Bracket, ...]:
    """GUM labels a subject such as "who" NP-SBJ, where the other corpora have WHNP."""
    found = brackets[:1]
    for parent, one in pairwise(brackets):
        opens_clause = parent.label.startswith("SBAR") and parent.start == one.start
        is_wh = opens_clause and one.label.startswith("NP") and tags[one.start] in _WH_TAGS
        found.append(one._replace(label="WHNP") if is_wh else one)
    return tuple(found)


def _tags(words: tuple[str, ...], given: Iterable[str], brackets: list[Bracket]) -> tuple[str, ...]:
    """The tags as EWT would have them."""
    tags = [_SAME_TAGS.get(tag, tag) for tag in given]
    # In MASC, "to" is TO even as a preposition. The innermost phrase comes last, and decides.
    parents = {at: label for label, start, end in brackets for at in range(start, end)}
    for at, tag in enumerate(tags):
        if tag == "TO" and parents[at].startswith(("PP", "WHPP", "QP")):
            tags[at] = "IN"
    # MASC also tags most straight quotation marks as closing ones.
    quotes = [at for at, word in enumerate(words) if word == '"' and tags[at] in ("``", "''")]
    if len(quotes) % 2 == 0 or quotes[0] == 0:
        for number, at in enumerate(quotes):
            tags[at] = "''" if number % 2 else "``"
    return tuple(tags)
