"""A program written against release 63efd81 keeps working: additions pass, and removals fail."""

import json

import pytest
from release import observe

import ramura

RELEASED = json.loads((observe.FIXTURES / "surface.json").read_text("utf-8"))


def lost(part, facts):
    return sorted(set(RELEASED[part]) - set(facts))


# With no recipe named, `train` still takes "default", unless it is given a model to train on from.


def test_commands_and_flags():
    assert lost("commands", observe.command_facts()) == ["train --recipe defaults to default"]


def test_names_and_arguments():
    assert lost("python", observe.python_facts()) == ["train: recipe defaults to 'default'"]


@pytest.mark.usefixtures("release_files")
def test_json_keys(cli):
    assert lost("json", observe.json_facts(lambda *arguments: cli(*arguments).out)) == []


@pytest.mark.usefixtures("release_files")
def test_routes_and_their_fields():
    assert lost("server", observe.server_facts()) == []


@pytest.mark.usefixtures("release_files")
def test_the_members_of_scores():
    scores = ramura.evaluate("fast-int8", "data/test.mrg", raw=True)
    record = scores.to_dict()
    assert (scores.sentences, scores.convention) == (20, record["convention"])
    for name in ("f1", "precision", "recall", "matched", "gold", "predicted"):
        assert getattr(scores.brackets, name) == record["brackets"][name]
    assert scores.tags["xpos"].accuracy == record["tags"]["xpos"]["accuracy"]
    assert scores.segmentation["words"].f1 == record["segmentation"]["words"]["f1"]


def test_the_members_of_an_input_error(tmp_path):
    path = tmp_path / "a.mrg"
    path.write_text("(S (N a))\n(S (N b)\n")
    sentences = ramura.read(path)
    first = next(sentences)
    assert (first.source.file, first.source.line) == (str(path), 1)
    with pytest.raises(ramura.InputError) as raised:
        next(sentences)
    assert (raised.value.file, raised.value.line) == (str(path), 2)
    assert str(raised.value) == f"{path}:2: {raised.value.cause}"
