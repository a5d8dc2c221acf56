import torch
from brute_force import all_trees, spans_of
from torch import nn

from ramura.tasks.constituency import head as head_module
from ramura.tasks.constituency.decoding import Chart
from ramura.tasks.constituency.options import ConstituencyOptions
from ramura.tasks.structs.layout import SpanLayout


def make_head(chains, kind="endpoints"):
    torch.manual_seed(0)
    return head_module.SpanHead(8, 5, chains, (), ConstituencyOptions(span_head=kind)).eval()


def chart(head, words, layout):
    return head.chart(head.fenceposts(words), layout)


def test_the_difference_head_is_the_papers_equation_8():
    head = make_head(3, "difference")
    nn.init.normal_(head.bias)
    words, layout = torch.randn(2, 6, 8), SpanLayout.of([2, 4])
    scores = chart(head, words, layout)[:, 1:]
    for number, length in enumerate([2, 4]):
        forward, backward = words[number].chunk(2, -1)
        for i, j in spans_of(length):
            span = torch.cat([forward[j] - forward[i], backward[j + 1] - backward[i + 1]])
            expected = head.output(head.norm(head.project(span) + head.bias).relu())
            torch.testing.assert_close(scores[layout.index(number, i, j)], expected)


def test_the_contents_head_reads_a_spans_ends_words_and_length():
    head, lengths = make_head(3, "contents"), [2, 35]
    more, words, layout = head.contents, torch.randn(2, 37, 8), SpanLayout.of(lengths)
    nn.init.normal_(more.lengths)
    scores = chart(head, words, layout)[:, 1:]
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
    head, words, layout = make_head(2), torch.randn(1, 6, 8), SpanLayout.of([4])
    with torch.no_grad():
        best, chains = chart(head, words, layout)[:, 1:].max(-1)
        scores = chart(head, words, layout)[:, 1:].numpy()
    (decoded,) = Chart(lambda *spans: scores[layout.index(*spans)], [4], (("A",), ("B",))).decode()
    tree = max(all_trees(4), key=lambda spans: sum(best[layout.index(0, *s)] for s in spans))
    assert tree
    assert set(decoded) == {(*span, chains[layout.index(0, *span)].item()) for span in tree}


def test_chunking_and_recomputing_leave_the_gradient_alone(monkeypatch):
    head, words = make_head(2), torch.randn(1, 12, 8, requires_grad=True)

    def gradient():
        return torch.autograd.grad(chart(head, words, SpanLayout.of([10])).square().sum(), words)

    whole = gradient()
    monkeypatch.setattr(head_module, "_CHUNK", 7)
    monkeypatch.setattr(head_module, "_RECOMPUTE_ABOVE", 7)
    torch.testing.assert_close(gradient(), whole)
