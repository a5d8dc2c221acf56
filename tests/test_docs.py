"""The manual's examples. Blocks marked ``sh`` or ``python`` are run, in the order of their page.

Unmarked blocks need real data, a network or a second terminal. Their flags are still checked.
"""

import re
import runpy
import shlex
import shutil
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
import tiny_encoders
import typer
import ud_sample
from support import ROOT, SAMPLE

import ramura
from ramura.cli.main import app
from ramura.training.recipe import load_recipe

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def blocks(page):
    return BLOCK.findall(page.read_text("utf-8"))


def commands(block):
    return filter(
        None, (shlex.split(line, comments=True) for line in block.replace("\\\n", "").splitlines())
    )


@pytest.fixture(scope="module")
def workspace(tmp_path_factory, parser):
    """The files that the examples name. A tiny encoder lies where each recipe's is looked for."""
    folder = tmp_path_factory.mktemp("workspace")
    for recipe in ("fast", "default"):
        tiny_encoders.make_bert(folder / load_recipe(recipe).encoder, layers=2)
    for part in ("train", "dev", "test"):
        trees = list(ramura.read(SAMPLE / f"{part}.mrg"))
        ramura.write(trees, folder / f"{part}.mrg", format="brackets")
        tagged = [replace(one, tree=None) for one in trees]
        ramura.write(tagged, folder / f"{part}.tsv", format="columns")
    for name in ("first.mrg", "second.mrg", "treebank.mrg", "gold.mrg", "predicted.mrg"):
        shutil.copy(folder / "test.mrg", folder / name)
    shutil.copy(folder / "dev.mrg", folder / "small.mrg")
    for name in ("corpus.txt", "more.txt", "new.txt"):
        ramura.write(ramura.read(folder / "train.mrg"), folder / name, format="text")
    ud_sample.write(folder / "treebank.conllu", 30, seed=1)
    for name in ("my-model", "first-model", "second-model"):
        shutil.copytree(parser, folder / name)
    return folder


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if {"sh", "python"} & dict(blocks(page)).keys()],
    ids=lambda page: page.stem,
)
@pytest.mark.usefixtures("small_recipes")
def test_the_examples_run(page, workspace, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(workspace, tmp_path / "here"))
    if re.search(r'--out my-model|out="my-model"', page.read_text("utf-8")):
        shutil.rmtree("my-model")
    names = {}
    for language, block in blocks(page):
        if language == "python":
            exec(block, names)
        for words in commands(block) if language == "sh" else ():
            piped = words[0] == "echo"
            assert words[3 * piped] == "ramura"
            outcome = cli(*words[1 + 3 * piped :], stdin=words[1].encode() * piped)
            assert outcome.code == 0, (words, outcome.err)
            assert outcome.out or not piped


def test_every_command_shown_has_such_flags():
    known = typer.main.get_command(app).commands
    shown = [
        words[words.index("ramura") + 1 :]
        for page in PAGES
        for language, block in blocks(page)
        for words in (commands(block) if language in ("", "sh") else ())
        if "ramura" in words
    ]
    assert len(shown) > 30
    for name, *arguments in shown:
        known[name].make_context(name, arguments)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", Path(target).read_text("utf-8"), re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
            assert anchor in anchors, path


def test_the_tables_of_figures_are_those_that_the_benchmarks_saved():
    for page, text in runpy.run_path(ROOT / "benchmarks/results.py")["pages"]().items():
        assert page.read_text("utf-8") == text, "run python benchmarks/results.py"


def test_the_source_names_only_pages_that_exist():
    for file in (ROOT / "src").rglob("*.py"):
        for name in re.findall(r"docs/\w+\.md", file.read_text("utf-8")):
            assert (ROOT / name).exists(), file


def test_the_training_page_has_every_recipe_key():
    rows = re.findall(r"^\| (`.*?) \|", (ROOT / "docs/training.md").read_text("utf-8"), re.M)
    assert set(load_recipe("fast").model_dump()) <= set(re.findall(r"\w+", " ".join(rows)))


@pytest.fixture(scope="module")
def reference():
    script = SimpleNamespace(**runpy.run_path(ROOT / "docs/reference.py"))
    script.objects = script.public_objects()
    return script


def test_the_reference_is_up_to_date(reference):
    written = reference.PAGE.read_text("utf-8")
    assert written == reference.page(reference.objects), "run python docs/reference.py"


def test_public_names_and_arguments_are_documented(reference):
    assert {one.name for one in reference.objects} == set(ramura.__all__)
    assert [one.name for one in reference.objects if not one.docstring] == []
    assert [name for one in reference.objects for name in reference.undocumented(one)] == []
