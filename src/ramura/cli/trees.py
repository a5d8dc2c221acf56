"""Commands that search and draw trees."""

import sys
from collections.abc import Iterable
from itertools import islice
from typing import Annotated

from typer import Argument, Option

from ramura.cli import options
from ramura.data.formats.reader import Reader
from ramura.data.formats.writer import destination
from ramura.data.render.display import DrawingFormat, Layer, drawing, format_of
from ramura.data.schemes.scheme import Scheme
from ramura.data.sentence import Sentence
from ramura.data.text.lines import display_name
from ramura.scoring.pairing import WordPairing
from ramura.support.errors import InputError, UsageError
from ramura.support.outputs import protect_inputs
from ramura.tasks.base.convention import Convention
from ramura.treebanks.patterns.found import CONTEXT_WORDS, Style, count_lines, match_lines
from ramura.treebanks.patterns.groups import Groups
from ramura.treebanks.patterns.searches import read_pattern


def search(
    pattern: Annotated[
        str,
        Argument(
            metavar="PATTERN",
            help="As in Tregex, such as 'NP < PP', or as in Grew, such as 'pattern { V -> O }'.",
        ),
    ],
    files: Annotated[
        list[str] | None,
        Argument(metavar="FILE...", help="Treebank files or folders. By default, standard input."),
    ] = None,
    to: Annotated[
        Style | None,
        Option(
            help="How to print matches. By default, brackets for Tregex and concordance for Grew."
        ),
    ] = None,
    count: Annotated[bool, Option("--count", help="Print only the number of matches.")] = False,
    by: Annotated[
        list[str] | None,
        Option(
            metavar="KEY", help="Count by file, or by a value such as V.lemma; can be repeated."
        ),
    ] = None,
    tags: Annotated[
        str | None, Option(metavar="COLUMN", help="The tags that Tregex sees. By default, xpos.")
    ] = None,
    limit: Annotated[int | None, Option(min=0, metavar="N", help="Stop after N matches.")] = None,
    context: Annotated[
        int,
        Option(min=0, max=1000, metavar="N", help="Words on each side, in concordance and tsv."),
    ] = CONTEXT_WORDS,
    out: options.Out = None,
    scheme: options.SchemeName = None,
    source_format: options.From = None,
    encoding: options.Encoding = None,
    skip_invalid: options.SkipInvalid = False,
) -> None:
    """Search constituents as Tregex does, or dependencies as Grew does."""
    compiled = read_pattern(pattern, tags)
    groups = Groups(by or (), compiled)
    if by and to not in (None, "tsv", "jsonl"):
        raise UsageError(f"--by prints counts as tsv or jsonl, not as {to}")
    reader = Reader(
        files or "-", format=source_format, encoding=encoding, skip_invalid=skip_invalid
    )
    protect_inputs(out, [*reader.files, scheme])
    sentences = reader.cleaned(reader.scheme(scheme)) if scheme else reader
    matches = islice(compiled.find(sentences), limit)
    lines: Iterable[object]
    if by:
        lines = count_lines(by, groups.counts(matches, map(display_name, reader.files)), to)
    elif count:
        lines = [compiled.count(sentences) if limit is None else sum(1 for _ in matches)]
    else:
        lines = match_lines(matches, to, compiled, context)
    with destination(out) as stream:
        stream.writelines(f"{line}\n".encode(errors="backslashreplace") for line in lines)


def _with_predictions(
    gold: Iterable[Sentence], predictions: Reader, scheme: Scheme, number: int
) -> Iterable[tuple[Sentence, Sentence | None]]:
    """Pairs as scoring makes them. That with the given number must have the same words."""
    pairing = WordPairing(Convention(), scheme.spelling)
    for at, pair in enumerate(pairing.sentences(gold, map(scheme.clean, predictions)), 1):
        if at == number:
            pairing.words(*pair, number)
        yield pair


def draw(
    source: options.Input = "-",
    sentence: Annotated[
        int | None,
        Option(min=1, metavar="N", help="Which sentence. By default all as text, else the first."),
    ] = None,
    to: Annotated[
        DrawingFormat | None, Option(help="By default the extension of --out decides, or text.")
    ] = None,
    layer: Annotated[
        Layer | None, Option(help="By default constituents, if the sentence has them.")
    ] = None,
    against: Annotated[
        str | None,
        Option(metavar="PRED", help="Draw these trees too, and mark what differs."),
    ] = None,
    fold: Annotated[
        list[str] | None,
        Option(metavar="LABEL", help="Draw such phrases as triangles; can be repeated."),
    ] = None,
    font: Annotated[
        str | None, Option(metavar="NAME", help="An installed font, for PDF, PNG and LaTeX.")
    ] = None,
    out: options.Out = None,
    scheme: options.SchemeName = None,
    source_format: options.From = None,
    encoding: options.Encoding = None,
) -> None:
    """Draw trees as terminal text, SVG, PDF, PNG or LaTeX."""
    format = to or format_of(out)
    if against and not to and format == "text":
        format = "svg"
    if format in ("pdf", "png") and not out and sys.stdout.isatty():
        raise UsageError(f"a terminal cannot show {format.upper()}; name a file with --out")
    number = sentence or (None if format == "text" else 1)

    reader = Reader(source, format=source_format, encoding=encoding)
    protect_inputs(out, [*reader.files, scheme])
    sentences = map(reader.scheme(scheme).clean, reader) if scheme or against else iter(reader)
    pairs: Iterable[tuple[Sentence, Sentence | None]] = ((one, None) for one in sentences)
    if against:
        predictions = Reader.of_predictions(against, format=source_format, encoding=encoding)
        protect_inputs(out, predictions.files)
        pairs = _with_predictions(sentences, predictions, reader.scheme(scheme), number or 1)
    if number and not (pairs := list(islice(pairs, number - 1, number))):
        raise InputError(reader.name, None, f"there is no sentence {number}")
    with destination(out) as stream:
        stream.writelines(
            drawing(one, format, layer=layer, predicted=other, fold=fold or (), font=font)
            for one, other in pairs
        )


COMMANDS = [search, draw]
