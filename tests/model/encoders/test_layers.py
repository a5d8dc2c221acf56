import pytest
import tiny_encoders
import torch
import transformers

from ramura.model.encoders.layers import layer_of, lowest_layers
from ramura.model.encoders.loading import load_encoder
from ramura.support.errors import UsageError
from ramura.training.engine.embeddings import train_used_rows

IDS = torch.arange(5, 25)[None]


@pytest.fixture(scope="module", params=["bert", "distilbert", "modernbert"])
def folder(request, tmp_path_factory):
    make = getattr(tiny_encoders, f"make_{request.param}")
    return make(tmp_path_factory.mktemp(request.param), layers=4)


def vectors(encoder):
    return encoder(input_ids=IDS, attention_mask=torch.ones_like(IDS)).last_hidden_state


def test_the_lowest_layers_equal_an_encoder_that_was_loaded_with_no_more(folder):
    encoder = load_encoder(folder)
    whole, lowest = vectors(encoder), lowest_layers(encoder, 2)
    assert vectors(lowest).equal(vectors(load_encoder(folder, layers=2)))
    assert not vectors(lowest).equal(whole)
    assert vectors(lowest_layers(encoder, 9)).equal(whole)


def test_the_encoder_stays_whole_while_its_lowest_layers_run(folder):
    """So another thread may run it meanwhile."""
    encoder = load_encoder(folder)
    whole, meanwhile = vectors(encoder), []

    def run_whole(*_):
        hook.remove()
        meanwhile.append(vectors(encoder))

    hook = encoder.get_input_embeddings().register_forward_hook(run_whole)
    vectors(lowest_layers(encoder, 1))
    assert meanwhile[0].equal(whole)


def test_the_lowest_layers_follow_the_encoder_and_train_it(folder):
    encoder = load_encoder(folder)
    train_used_rows(encoder, range(30))
    lowest = lowest_layers(encoder.double().train(), 2)
    assert lowest.training
    assert vectors(lowest).dtype == torch.float64
    vectors(lowest)[..., 0].sum().backward()
    assert encoder.get_input_embeddings().rows.grad.any()
    reached = [name for name, value in encoder.named_parameters() if value.grad is not None]
    assert {layer_of(encoder, name) for name in reached if "final_norm" not in name} == {0, 1, 2}
    depths = [layer_of(encoder, name) for name, _ in encoder.named_parameters()]
    assert depths == sorted(depths)
    assert set(depths) == {0, 1, 2, 3, 4}


def test_chosen_layers_keep_their_weights_and_can_be_saved(folder, tmp_path):
    whole, chosen = load_encoder(folder), load_encoder(folder, layers=[1, 4])

    def layer(encoder, depth):
        return [v for name, v in encoder.named_parameters() if layer_of(encoder, name) == depth]

    torch.testing.assert_close(layer(chosen, 2), layer(whole, 4), rtol=0, atol=0)
    if kinds := getattr(whole.config, "layer_types", None):
        assert chosen.config.layer_types == [kinds[0], kinds[3]] != kinds[:2]
    chosen.save_pretrained(tmp_path)
    assert vectors(load_encoder(tmp_path)).equal(vectors(chosen))


@pytest.mark.parametrize("layers", [5, [0, 1], [2, 1], [1, 1], [1, 5]])
def test_layers_that_do_not_exist_or_are_out_of_order_are_refused(folder, layers):
    with pytest.raises(UsageError, match="cannot keep"):
        load_encoder(folder, layers=layers)


def test_modernbert_needs_its_first_layer(tmp_path):
    with pytest.raises(UsageError, match="layer 2 cannot stand in for 1"):
        load_encoder(tiny_encoders.make_modernbert(tmp_path, layers=2), layers=[2])


def test_an_encoder_with_no_list_of_layers_runs_whole():
    shape = tiny_encoders.SHAPE | {"num_hidden_layers": 3, "embedding_size": 8, "vocab_size": 30}
    encoder = transformers.AlbertModel(transformers.AlbertConfig(**shape)).eval()
    assert vectors(lowest_layers(encoder, 1)).equal(vectors(encoder))
