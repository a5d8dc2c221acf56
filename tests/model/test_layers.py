import pytest
import torch
from brute_force import all_trees, spans_of
from torch import nn

from ramura.model import span_head
from ramura.model.attention import POSITIONS, PartitionedAttention
from ramura.model.dropout import QuickDropout
from ramura.model.lstm import ResidualLstm
from ramura.model.span_head import SpanHead
from ramura.storage.metadata import Architecture
from ramura.structs.layout import SpanLayout

SMALL = Architecture(
    attention_width=16, attention_heads=2, attention_head_width=4, attention_feed_forward=8
)


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


def test_the_difference_head_is_the_papers_equation_8():
    head = SpanHead(8, 3, Architecture(span_head="difference", head_width=5))
    nn.init.normal_(head.bias)
    words, layout = torch.randn(2, 6, 8), SpanLayout.of([2, 4])
    scores = head(words, layout)[:, 1:]
    for number, length in enumerate([2, 4]):
        forward, backward = words[number].chunk(2, -1)
        for i, j in spans_of(length):
            span = torch.cat([forward[j] - forward[i], backward[j + 1] - backward[i + 1]])
            expected = head.output(head.norm(head.project(span) + head.bias).relu())
            torch.testing.assert_close(scores[layout.index(number, i, j)], expected)


def test_the_contents_head_reads_a_spans_ends_words_and_length():
    head, lengths = SpanHead(8, 3, Architecture(span_head="contents", head_width=5)), [2, 35]
    more, words, layout = head.contents, torch.randn(2, 37, 8), SpanLayout.of(lengths)
    nn.init.normal_(more.lengths)
    scores = head(words, layout)[:, 1:]
    for number, (length, own) in enumerate(zip(lengths, words, strict=True)):
        for i, j in spans_of(length):
            start, end = own[i : i + 2].flatten(), own[j : j + 2].flatten()
            hidden = head.project(start)[:5] + head.project(end)[5:]
            hidden += more.factors(start)[:5] * more.factors(end)[5:]
            hidden += more.second(nn.functional.gelu(more.first(own[i + 1 : j + 1]))).mean(0)
            hidden += more.lengths[min(j - i, 32) - 1]
            expected = head.output(nn.functional.gelu(head.norm(hidden)))
            found = scores[layout.index(number, i, j)]
            torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-4)


def test_decoding_gives_the_best_of_all_trees():
    head, words, layout = SpanHead(8, 2, SMALL), torch.randn(1, 6, 8), SpanLayout.of([4])
    with torch.no_grad():
        best, chains = head(words, layout)[:, 1:].max(-1)
        (decoded,) = head.decode(words, [4])
    tree = max(all_trees(4), key=lambda spans: sum(best[layout.index(0, *s)] for s in spans))
    assert tree
    assert set(decoded) == {(*span, chains[layout.index(0, *span)].item()) for span in tree}


def test_chunking_and_recomputing_leave_the_gradient_alone(monkeypatch):
    head, words = SpanHead(8, 2, SMALL), torch.randn(1, 12, 8, requires_grad=True)

    def gradient():
        return torch.autograd.grad(head(words, SpanLayout.of([10])).square().sum(), words)

    whole = gradient()
    monkeypatch.setattr(span_head, "_CHUNK", 7)
    monkeypatch.setattr(span_head, "_RECOMPUTE_ABOVE", 7)
    torch.testing.assert_close(gradient(), whole)


def test_the_lstm_equals_torchs_bidirectional_one():
    ours = ResidualLstm(width=8, layers=2, dropout=0.0)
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
