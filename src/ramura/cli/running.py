"""Commands that run models. They import torch only once they are called."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ramura.cli import options
from ramura.data.text.passages import LineRule
from ramura.support.errors import UsageError


def predict(
    model: options.Model,
    sources: Annotated[
        list[str] | None,
        Argument(metavar="[INPUT]...", help="Files or folders. By default, standard input."),
    ] = None,
    partners: options.Partners = None,
    source_format: options.From = None,
    to: Annotated[
        options.FormatName | None,
        Option(help="The format to write. By default, one that holds all the predictions."),
    ] = None,
    out: Annotated[
        str | None,
        Option(
            metavar="FILE|DIR/",
            help="Write here, and go on here after a stop. A folder gets a result for each input.",
        ),
    ] = None,
    lines: Annotated[
        LineRule,
        Option(help="In raw text: each line is one of the sentences, or paragraphs are wrapped."),
    ] = "auto",
    confidence: Annotated[
        bool, Option("--confidence", help="Give probabilities for tags, brackets and sentences.")
    ] = False,
    least_certain_first: Annotated[
        bool, Option("--least-certain-first", help="Sort the sentences by their probability.")
    ] = False,
    most_errors_first: Annotated[
        bool,
        Option("--most-errors-first", help="Sort the sentences by expected errors for each word."),
    ] = False,
    function_tags: Annotated[
        bool, Option("--function-tags", help="Write NP-SBJ, and not NP, as the treebank does.")
    ] = False,
    keep_tokens: Annotated[
        bool, Option("--keep-tokens", help="With --from tokens: never split a token into words.")
    ] = False,
    keep: Annotated[
        bool, Option("--keep", help="Fill only what the input leaves blank, and mark it.")
    ] = False,
    lexicon: options.Lexicon = None,
    treebank: options.Treebank = None,
    ray: Annotated[bool, Option("--ray", help="Share many files among Ray's workers.")] = False,
    ray_address: Annotated[
        str | None, Option(metavar="HOST:PORT", help="Use this cluster, and not a local Ray.")
    ] = None,
    workers: Annotated[
        int | None,
        Option(min=1, metavar="N", help="Processes. By default one, or for a folder one a core."),
    ] = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Let --out replace the input, or a folder's old results.")
    ] = False,
    device: options.Device = None,
    encoding: options.Encoding = None,
    skip_invalid: options.SkipInvalid = False,
) -> None:
    """Tag and parse raw text, or sentences of words."""
    from ramura.pipeline import corpus
    from ramura.pipeline.jobs import Job

    models = [model, *(partners or ())]
    job = Job(
        source_format=source_format,
        to=to,
        encoding=encoding,
        skip_invalid=skip_invalid,
        lines=lines,
        confidence=confidence,
        least_certain_first=least_certain_first,
        function_tags=function_tags,
        most_errors_first=most_errors_first,
        treebank=treebank,
        keep_tokens=keep_tokens,
        keep=keep,
        lexicon=lexicon,
    )
    if ray or ray_address:
        from ramura.integrations.ray_run import Cluster, predict_on_ray

        if out is None:
            raise UsageError("--ray needs --out, a folder for the results")
        cluster = Cluster(ray_address, workers, device)
        predict_on_ray(models, sources or [], Path(out), job, cluster, overwrite=overwrite)
    else:
        corpus.run(job, models, sources or ["-"], out, device, workers, overwrite=overwrite)


COMMANDS = [predict]
