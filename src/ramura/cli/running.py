"""Commands that run models. They import torch only once they are called."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ramura.cli import options
from ramura.data.text.passages import LineRule
from ramura.support.errors import UsageError
from ramura.support.outputs import protect_inputs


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
        Path | None,
        Option(
            metavar="FILE", help="Write here, and not to standard output. With --ray, a folder."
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
    treebank: options.Treebank = None,
    ray: Annotated[bool, Option("--ray", help="Share many files among workers, with Ray.")] = False,
    ray_address: Annotated[
        str | None, Option(metavar="HOST:PORT", help="Use this cluster, and not a local Ray.")
    ] = None,
    workers: Annotated[
        int | None, Option(min=1, metavar="N", help="With --ray. By default, one a core or GPU.")
    ] = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Let --out replace the input, or with --ray, old results.")
    ] = False,
    device: options.Device = None,
    encoding: options.Encoding = None,
    skip_invalid: options.SkipInvalid = False,
) -> None:
    """Tag and parse raw text, or sentences of words."""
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
    )
    if ray or ray_address:
        from ramura.integrations.ray_run import Workers, predict_on_ray

        if out is None:
            raise UsageError("--ray needs --out, a folder for the results")
        team = Workers(ray_address, workers, device)
        predict_on_ray(models, sources or [], out, job, team, overwrite=overwrite)
        return
    if workers:
        raise UsageError("--workers goes with --ray")
    members = job.members(models)
    reader = job.open(sources or "-", members[0].metadata.tasks)
    protect_inputs(out, [member.folder for member in members])
    if not overwrite:
        protect_inputs(out, reader.files, ", or add --overwrite")
    job.run(job.load([member.folder for member in members], device), reader, out)


COMMANDS = [predict]
