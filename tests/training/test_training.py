import json
import shutil

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import load_file
from support import INPUTS, SAMPLE, TINY, train_tiny, weights
from tiny_encoders import make_bert
from torch import nn

import ramura
from ramura.model.network import Network
from ramura.training.data import prepare
from ramura.training.engine import progress
from ramura.training.engine.state import State, rate_factor
from ramura.training.examples import epoch_batches
from ramura.training.learner import Learner
from ramura.training.recipe import load_recipe
from ramura.training.sources import open_sources

NARROW = {"attention_width": 64, "attention_heads": 2, "attention_feed_forward": 64}


def history(folder):
    return [json.loads(line) for line in (folder / "metrics.jsonl").read_text().splitlines()]


@pytest.mark.parametrize(
    ("recipe", "settings"),
    [
        ("fast", {"span_loss": "cross_entropy", "pooling": "first"}),
        ("tran2020", {**NARROW, "warmup_steps": 10, "head_rate": 3e-3}),
    ],
)
def test_each_loss_learns_the_training_trees(tmp_path, encoder, recipe, settings):
    data = SAMPLE / "train.mrg"
    model = train_tiny(
        tmp_path / "m", encoder, data=data, recipe=recipe, settings=settings, epochs=20
    )
    scores = ramura.evaluate(model, data)
    assert scores.brackets.f1 > 80
    assert scores.tags["xpos"].accuracy > 80
    assert ramura.evaluate(tmp_path / "m", data) == scores


def test_the_recipes_own_loss_does_too(model):
    assert ramura.evaluate(model, SAMPLE / "train.mrg").brackets.f1 > 80


def test_keeping_the_last_epoch_still_stops_early(tmp_path, encoder, cpu_only):
    still = {"keep": "last", "patience": 2, "encoder_rate": 0, "head_rate": 1e-30}
    train_tiny(tmp_path / "m", encoder, epochs=9, settings=still)
    assert len(history(tmp_path / "m")) == 3
    assert json.loads((tmp_path / "m/ramura.json").read_bytes())["best_epoch"] == 3


def test_a_recipe_can_start_from_a_built_in_one(tmp_path):
    (tmp_path / "r.toml").write_text('base = "default"\nepochs = 3')
    assert load_recipe(tmp_path / "r.toml") == load_recipe("default", {"epochs": 3})


def test_only_a_users_own_number_of_layers_cuts_another_encoder(tmp_path):
    def layers(recipe, **changes):
        return load_recipe(recipe, changes).encoder_layers

    (tmp_path / "other.toml").write_text('base = "fast"\nencoder = "x"')
    (tmp_path / "own.toml").write_text('base = "fast"\nencoder_layers = 4')
    assert layers("fast") == layers("fast", encoder=load_recipe("fast").encoder) == 6
    assert layers("default") == layers("fast", encoder="x") == layers(tmp_path / "other.toml") == 0
    assert layers("fast", encoder="x", encoder_layers=4) == 4
    assert layers(tmp_path / "own.toml", encoder="x") == 4


def test_lower_layers_learn_more_slowly(tmp_path):
    encoder = make_bert(tmp_path / "encoder", layers=4)
    settings = {"encoder_layers": [1, 4], "layer_decay": 0.1, "batch_size": 100, "weight_decay": 0}
    train_tiny(tmp_path / "m", encoder, settings=settings)
    before, after = (load_file(f / "model.safetensors") for f in (encoder, tmp_path / "m/encoder"))
    name = "encoder.layer.{}.output.dense.weight".format
    # Adam's first step moves each weight by its learning rate.
    steps = [(after[name(new)] - before[name(old)]).abs().max() for new, old in ((0, 0), (1, 3))]
    assert steps == pytest.approx([3e-4, 3e-3], rel=0.01)


@pytest.mark.parametrize(
    ("cut_words", "settings", "rate"),
    [
        (3, {}, 3e-3),
        (2, {}, 1e-4),
        (3, {"new_language_rate": 0}, 1e-4),
        (3, {"encoder_rate": 0}, 0),
    ],
)
def test_embeddings_learn_faster_in_a_new_language(tmp_path, encoder, cut_words, settings, rate):
    words = [*["xale", "yaay", "baay"][:cut_words], "a", "b"]
    data = tmp_path / "train.mrg"
    data.write_text(f"(S {' '.join(f'(N {word})' for word in words)})\n")
    settings = {"encoder_rate": 1e-4, "weight_decay": 0} | settings
    train_tiny(tmp_path / "m", encoder, data=data, settings=settings)
    before, after = (load_file(f / "model.safetensors") for f in (encoder, tmp_path / "m/encoder"))
    names = "embeddings.word_embeddings.weight", "embeddings.position_embeddings.weight"
    steps = [(after[name] - before[name]).abs().max() for name in names]
    assert steps == pytest.approx([rate, settings["encoder_rate"]], rel=0.01)


@pytest.mark.parametrize(("word", "advised"), [("xale", True), ("a", False)])
def test_a_new_language_is_told_of_its_recipe(tmp_path, encoder, caplog, word, advised):
    data = tmp_path / "train.conllu"
    data.write_text(f"1\t{word}\t_\tX\t_\t_\t0\troot\t_\t_\n\n")
    with caplog.at_level("INFO", "ramura"):
        train_tiny(tmp_path / "m", encoder, data=data, dev=None, scheme="ud")
    assert ("--recipe new-language" in caplog.text) == advised


def test_the_best_epoch_is_kept_and_training_stops_early(tmp_path, encoder, cpu_only):
    train_tiny(tmp_path / "m", encoder, epochs=60, settings={"patience": 2})
    scores = [row["dev"]["f1"] for row in history(tmp_path / "m")]
    assert len(scores) == scores.index(max(scores)) + 3 < 60
    assert ramura.evaluate(tmp_path / "m", SAMPLE / "dev.mrg").brackets.f1 == max(scores)


def test_a_seed_decides_the_weights(tmp_path, encoder):
    for name, seed in (("a", 5), ("b", 5), ("c", 6)):
        train_tiny(tmp_path / name, encoder, seed=seed)
    assert weights(tmp_path / "a") == weights(tmp_path / "b") != weights(tmp_path / "c")


def test_only_the_embedding_rows_in_use_change(tmp_path, encoder):
    parser = tmp_path / "m"
    train_tiny(parser, encoder, settings={"segment_variations": 0.0})
    name = "embeddings.word_embeddings.weight"
    before, after = (
        load_file(f / "model.safetensors")[name] for f in (encoder, parser / "encoder")
    )
    splitter = ramura.load(parser)._splitter
    words = {word for one in ramura.read(SAMPLE / "train.mrg") for word in one.words}
    used = {piece for word in splitter.split(words) for piece in word} | {2, 3, 4}  # 4 is the mask.
    assert set((before != after).any(1).nonzero().flatten().tolist()) == used
    assert len(used) < len(after)


@pytest.mark.parametrize("span_loss", ["margin", "cross_entropy", "treecrf"])
def test_sub_batches_add_up_to_the_whole_batch(encoder, span_loss, cpu_only):
    gradients = []
    for budget in (10_000, 20):
        changes = {"encoder": str(encoder), "sub_batch_pieces": budget, "span_loss": span_loss}
        recipe = load_recipe("fast", TINY | changes)
        treebank = prepare(open_sources(SAMPLE / "train.mrg", None, ["viettreebank"]), recipe)
        learner = Learner(recipe, treebank)
        for module in learner.network.modules():
            if isinstance(module, nn.Dropout):
                module.p = 0.0
        learner.step(range(10), number=0, rate_factor=1)
        gradients.append(
            [p.grad for p in learner.optimizer.parameters.values() if p.grad is not None]
        )
    torch.testing.assert_close(*gradients, atol=1e-5, rtol=1e-3)


def test_without_dev_a_tenth_is_held_out(tmp_path, encoder):
    ramura.train(SAMPLE / "train.mrg", out=tmp_path / "m", encoder=encoder, epochs=1)
    card = (tmp_path / "m/README.md").read_text("utf-8")
    expected = load_recipe("default", {"encoder": str(encoder), "epochs": 1})
    assert load_recipe(tmp_path / "m/recipe.toml") == expected
    assert "| `sample` | `penn` | 63 |" in card
    assert "| 7, held out" in card


def test_the_romanian_recipe_tags_categories(tmp_path, encoder):
    data = tmp_path / "ro.tsv"
    data.write_text("Ana\tNp\nvine\tVmip3s\nazi\t_\n.\tZp\n\ncasa\tNcfsry\n,\tCOMMA\n", "utf-8")
    options = {"recipe": "ion2024", "scheme": "multext", "epochs": 20}
    train_tiny(tmp_path / "m", encoder, data=data, **options)
    model = ramura.load(tmp_path / "m")
    (result,) = model.predict([["Ana", "vine", "azi", "."]])
    assert (result.tags["xpos"][:2], result.tags["xpos"][3], result.tree) == (
        ("Np", "Vm"),
        "Z",
        None,
    )
    assert ramura.evaluate(model, data).tags["xpos"].to_dict()["correct"] == 5
    assert set(load_file(tmp_path / "m/heads.safetensors")) == {
        "tags.0.output.weight",
        "tags.0.output.bias",
    }


def test_odd_trees_can_be_trained_on(tmp_path, encoder):
    data = tmp_path / "odd.mrg"
    shutil.copyfile(INPUTS / "no-single-phrase.mrg", data)
    with data.open("a") as file:
        file.write(
            "(S " + "(NP (N a) (N b)) " * 40 + ")\n(S (-NONE- *))\n(S" + " (N a)" * 2001 + ")"
        )
    model = train_tiny(tmp_path / "m", encoder, data=data, dev=INPUTS / "no-single-phrase.mrg")
    assert [row["step"] for row in history(tmp_path / "m")] == [1]
    assert [len(one.tags["xpos"]) for one in model.predict([["Da"], ["a"] * 80])] == [1, 80]


def test_trees_with_no_single_phrase_are_learnt(tmp_path, encoder):
    model = train_tiny(tmp_path / "m", encoder, data=INPUTS / "no-single-phrase.mrg", epochs=15)
    results = model.predict([["Da"], ["Ana", "."]])
    assert [one.tree.brackets for one in results] == [(), (("NP", 0, 1),)]


def test_trees_and_tag_columns_can_come_from_different_files(tmp_path, cli, encoder):
    files = [SAMPLE / "dev.mrg", INPUTS / "multiword.conllu"]
    model = train_tiny(tmp_path / "m", encoder, data=files)
    assert (model.columns, model.parses) == (("xpos", "upos"), True)
    record = json.loads(cli("predict", tmp_path / "m", stdin=b"Ana").out)
    assert (list(record["tags"]), "tree" in record) == (["xpos", "upos"], True)


def test_the_schedules():
    ion, tran, fast = map(load_recipe, ("ion2024", "tran2020", "fast"))
    fast = fast.sized(10_000)
    rates = [ion.encoder_rate * rate_factor(ion, State(epoch=e, step=9 * e), 9) for e in range(3)]
    assert rates == pytest.approx([1e-5, 9e-6, 8.1e-6])
    states = State(step=79), State(step=500), State(step=500, decays=2)
    assert [rate_factor(tran, state, 9) for state in states] == [0.5, 1, 0.25]
    assert [rate_factor(fast, State(step=step), 10) for step in (2, 6, 53)] == [0.5, 1, 0.5]


@given(st.lists(st.integers(1, 500), min_size=1, max_size=60), st.integers(1, 9), st.booleans())
def test_an_epoch_has_each_sentence_once(sizes, batch_size, even):
    batches = epoch_batches(sizes, batch_size=batch_size, even=even, seed=1, epoch=0)
    assert sorted(index for batch in batches for index in batch) == list(range(len(sizes)))
    assert len(batches) == -(-len(sizes) // batch_size)
    assert all(batches)


@pytest.mark.parametrize(("total", "warnings"), [(100_000, 1), (1_000, 0)])
def test_a_run_of_hours_is_announced_in_its_first_seconds(monkeypatch, caplog, total, warnings):
    monkeypatch.setattr(progress.time, "monotonic", iter(range(100)).__next__)
    meter = progress.Meter(done=0, total=total, slow_advice="Try --recipe fast")
    for _ in range(6):
        meter.advance(1, "epoch 1")
    assert caplog.text.count("hours. Try --recipe fast") == warnings


def test_running_out_of_memory_splits_the_batch_and_keeps_the_step(tmp_path, monkeypatch):
    encoder = make_bert(tmp_path / "encoder")
    config = json.loads((encoder / "config.json").read_text())
    config |= {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0}
    (encoder / "config.json").write_text(json.dumps(config))
    settings, forward = {"dropout": 0.0, "span_dropout": 0.0, "letter_width": 0}, Network.forward
    # The segmenter's convolutions have dropout of their own.
    monkeypatch.setattr(torch.nn.Dropout, "forward", lambda _, values: values)
    train_tiny(tmp_path / "roomy", encoder, settings=settings)

    def cramped(network, batch, layers=0):
        if batch.ids.size > 50 and len(batch.lengths) > 1:
            raise torch.OutOfMemoryError("CUDA out of memory")
        return forward(network, batch, layers)

    monkeypatch.setattr(Network, "forward", cramped)
    train_tiny(tmp_path / "cramped", encoder, settings=settings)
    one, other = (
        json.loads((tmp_path / n / "metrics.jsonl").read_text()) for n in ("roomy", "cramped")
    )
    assert one["loss"] == pytest.approx(other["loss"], rel=1e-3)
