"""The data of the ready models, made from the public sources that ``sources.toml`` pins."""

import gzip
import logging
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import english_trees
import prose
import selection
from readers import READERS

from ramura.data.formats.reader import read
from ramura.support.errors import UsageError
from ramura.support.files import cache_folder, write_whole
from ramura.support.settings import Positive, Settings, read_toml
from ramura.treebanks.download import Pinned, download, download_pinned

log = logging.getLogger("ramura.rebuild")

SOURCES = Path(__file__).parent / "sources.toml"
SPLITS = ("train", "dev", "test")
SCHEMES = {"en": "penn", "vi": "niivtb", "ro": "multext"}

# A treebank in Ramura's own catalogue, the name of its files, and what it is for.
_CATALOGUED = {
    "vi": ("vi-niivtb", "{}.mrg", "trees"),
    "ro": ("rrt", "ro_rrt-ud-{}.tab", "tags and lemmas"),
}
# English's sources of trees, and what each is for.
_ENGLISH_USES = {
    "ewt": "words, tags, features, lemmas and dependencies",
    "masc": "trees",
    "gum": "trees",
    "craft": "trees",
    "mctb": "testing only",
}


class Credit(NamedTuple):
    credit: str
    licence: str
    use: str


class Data(NamedTuple):
    train: list[Path]
    dev: list[Path]
    test: list[Path]
    text: Path
    credits: list[Credit]


class Text(Settings):
    """How a source gives plain text. ``sources.toml`` explains the keys."""

    model: str
    reader: str
    words: Positive
    pattern: str = "*"
    skip: str | None = None
    informal: bool = False
    like_treebank: bool = False

    def paragraphs(self, folder: Path) -> Iterator[str]:
        names = sorted(file.relative_to(folder).as_posix() for file in folder.glob(self.pattern))
        for name in names:
            if not (self.skip and re.search(self.skip, name)):
                yield from READERS[self.reader](folder / name)


class Source(Pinned):
    text: Text | None = None

    def used_for(self, use: str) -> Credit:
        return Credit(self.source, self.licence, use)


def prepare(name: str, folder: Path) -> Data:
    """Make in ``folder`` whichever of a model's files are not there. The same bytes each time."""
    if name not in SCHEMES:
        raise UsageError(f"no ready model '{name}': choose {', '.join(SCHEMES)}")
    sources = {key: Source(**entry) for key, entry in read_toml(SOURCES).items()}

    @cache
    def place(key: str) -> Path:
        log.info("Licence: %s\nCredit: %s", sources[key].licence, sources[key].source)
        return download_pinned(sources[key], cache_folder() / "sources" / key)

    if name == "en":
        train, dev, test = _english(folder, place)
        credits = [sources[key].used_for(use) for key, use in _ENGLISH_USES.items()]
    else:
        treebank, file, use = _CATALOGUED[name]
        found = download(treebank)
        train, dev, test = ([_copy(folder, file.format(s), lambda: found.folder)] for s in SPLITS)
        credits = [Credit(found.credit, found.licence, use)]

    texts = {key: one.text for key, one in sources.items() if one.text and one.text.model == name}
    credits += [sources[key].used_for("plain text") for key in texts]
    text = _made(folder / "text.txt.gz", lambda: _plain_text(texts, place, train))
    return Data(train, dev, test, text, credits)


def _made(path: Path, make: Callable[[], bytes]) -> Path:
    if not path.exists():
        write_whole(path, make())
    return path


def _copy(folder: Path, name: str, origin: Callable[[], Path]) -> Path:
    return _made(folder / name, lambda: (origin() / name).read_bytes())


def _lines(lines: Iterable[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode()


def _english(folder: Path, place: Callable[[str], Path]) -> tuple[list[Path], ...]:
    """The training, dev and test files, each with EWT's first."""

    def ewt(split: str) -> Path:
        return _copy(folder, f"en_ewt-ud-{split}.conllu", lambda: place("ewt"))

    def trees(name: str, key: str, select: Callable[[Path], Iterable[str]]) -> Path:
        return _made(folder / f"{name}.mrg", lambda: _lines(select(place(key))))

    def mctb(domain: str) -> Path:
        file = f"{domain}.cleaned.txt"
        return _made(folder / f"mctb-{domain}.mrg", lambda: (place("mctb") / file).read_bytes())

    train = [
        ewt("train"),
        trees("masc", "masc", english_trees.masc_train),
        trees("gum", "gum", english_trees.gum),
        trees("craft", "craft", english_trees.craft),
    ]
    dev = [ewt("dev"), trees("masc-dev", "masc", english_trees.masc_dev)]
    return train, dev, [ewt("test"), mctb("forum"), mctb("law")]


def _plain_text(texts: dict[str, Text], place: Callable[[str], Path], train: list[Path]) -> bytes:
    """Each source's share of paragraphs, shuffled together and compressed."""
    seen: set[str] = set()
    paragraphs: list[str] = []
    for key, text in texts.items():
        raw = text.paragraphs(place(key))
        most = sys.maxsize if text.like_treebank else text.words
        share = prose.sample(raw, most, text.model, seen, informal=text.informal)
        if text.like_treebank:
            words = (word for one in read(train, scheme=SCHEMES[text.model]) for word in one.words)
            share = selection.most_like(share, words, text.words)
        log.info("%s: %d words", key, sum(len(paragraph.split()) for paragraph in share))
        paragraphs += share
    return gzip.compress(_lines(prose.shuffled(paragraphs)), compresslevel=6, mtime=0)
