"""Commands that show trees."""

from collections.abc import Callable, Iterable
from itertools import islice
from typing import Annotated, Literal

from typer import Option

from ramura import api
from ramura.cli import options
from ramura.document.sentence import Sentence
from ramura.errors import InputError, UsageError
from ramura.formats.reader import Reader
from ramura.formats.writer import destination, protect_inputs
from ramura.render.outline import draw_text
from ramura.render.svg import draw_svg


def draw(
    source: options.Input = "-",
    sentence: Annotated[
        int | None,
        Option(
            min=1, metavar="N", help="Which sentence. By default all as text, and the first as SVG."
        ),
    ] = None,
    to: Annotated[
        Literal["text", "svg"] | None, Option(help="By default text, unless --out ends in .svg.")
    ] = None,
    against: Annotated[
        str | None,
        Option(metavar="PRED", help="In SVG, draw these trees too, and mark what differs."),
    ] = None,
    out: options.Out = None,
    scheme: options.SchemeName = None,
    source_format: options.From = None,
    encoding: options.Encoding = None,
) -> None:
    """Draw trees as terminal text or SVG."""
    as_svg = to == "svg" or (not to and bool(against or (out and out.suffix == ".svg")))
    if against and not as_svg:
        raise UsageError("--against draws SVG, not text")
    number = sentence or (1 if as_svg else None)

    def chosen(path: str, read: Callable[..., Reader] = Reader) -> Iterable[Sentence]:
        reader = read(path, format=source_format, encoding=encoding)
        protect_inputs(out, reader.files)
        sentences = map(reader.scheme(scheme).clean, reader) if scheme or against else iter(reader)
        if number is None:
            return sentences
        if not (found := list(islice(sentences, number - 1, number))):
            raise InputError(reader.name, None, f"there is no sentence {number}")
        return found

    if as_svg:
        trees = [*chosen(source), *(chosen(against, Reader.of_predictions) if against else ())]
        if against:  # Scoring refuses a pair whose words differ.
            api.score(trees[:1], trees[1:], scheme=scheme)
        drawings: Iterable[str] = [draw_svg(*trees) + "\n"]
    else:
        drawings = (draw_text(one) + "\n\n" for one in chosen(source))
    with destination(out) as stream:
        stream.writelines(drawing.encode() for drawing in drawings)


COMMANDS = [draw]
