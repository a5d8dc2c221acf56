import pytest
import torch
from torch import nn

from ramura.model.attention import POSITIONS, PartitionedAttention
from ramura.model.lstm import BiLstm
from ramura.model.storage.metadata import Architecture
from ramura.tasks.base.dropout import QuickDropout

SMALL = Architecture(
    attention_width=16, attention_heads=2, attention_head_width=4, attention_feed_forward=8
)


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


def test_the_lstm_equals_torchs_bidirectional_one():
    ours = BiLstm(width=8, inner=8, layers=2, dropout=torch.nn.Dropout(0.0), variational=False)
    theirs = nn.LSTM(8, 4, num_layers=2, bidirectional=True, batch_first=True)
    theirs.load_state_dict(
        {
            name.replace("l0", f"l{layer}{suffix}"): value
            for suffix, stack in (("", ours.forwards), ("_reverse", ours.backwards))
            for layer, lstm in enumerate(stack)
            for name, value in lstm.state_dict().items()
        }
    )
    words, mask = torch.randn(1, 7, 8), torch.arange(7)[None] < 4
    torch.testing.assert_close(ours(words, mask)[:, :4], words[:, :4] + theirs(words[:, :4])[0])


def test_a_variational_lstm_drops_whole_features_between_states_in_training_alone():
    lstm = BiLstm(width=8, inner=40, layers=1, dropout=nn.Dropout(0.0), variational=True)
    words, mask = torch.randn(2, 7, 8), torch.ones(2, 7, dtype=torch.bool)

    def unused_features():
        lstm.zero_grad()
        lstm(words, mask).sum().backward()
        return (lstm.forwards[0].weight_hh_l0.grad == 0).all(0).sum()

    assert 0 < unused_features() < 20
    lstm.eval()
    assert unused_features() == 0


def test_attention_adds_the_logits_of_content_and_position():
    layer = PartitionedAttention(6, SMALL).layers[0].eval()
    halves, mask = torch.randn(1, 5, 2, 8) * 20, torch.arange(5)[None] < 4
    # For each half: (slots, query-key-value, heads, 2).
    parts = layer.query_key_value(halves)[0].view(5, 2, 3, 2, 2).unbind(1)
    logits = sum(torch.einsum("qhd,khd->hqk", part[:, 0], part[:4, 1]) for part in parts)
    weights = (logits / 2).softmax(-1)
    mixed = [torch.einsum("hqk,khd->qhd", weights, part[:4, 2]).flatten(1) for part in parts]
    expected = torch.stack([layer.output.content(mixed[0]), layer.output.position(mixed[1])], 1)
    torch.testing.assert_close(layer.attend(halves, mask)[0], expected)


def test_learned_positions_do_not_cap_the_length():
    length = POSITIONS + 10
    layers = PartitionedAttention(6, SMALL.model_copy(update={"context_layers": 8}))
    output = layers(torch.randn(1, length, 6), torch.ones(1, length, dtype=torch.bool))
    assert output.shape == (1, length, 16)
    assert output.isfinite().all()


def test_quick_dropout_drops_its_share_and_keeps_the_mean():
    dropout, ones = QuickDropout(0.2), torch.ones(100_001)
    assert set(dropout(ones).tolist()) == {0.0, 1.25}
    for lane in range(4):
        assert dropout(ones)[lane::4].mean() == pytest.approx(1, abs=0.015)
    assert dropout.eval()(ones).equal(ones)
