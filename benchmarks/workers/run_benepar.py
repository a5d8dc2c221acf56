"""benepar's parsing and training, through its own classes, with 2 self-attention layers."""

import random
from dataclasses import dataclass
from typing import Any

import nltk
import torch
import transformers
from benepar.nkutil import HParams
from benepar.parse_chart import ChartParser
from protocol import Job, Task, serve, timed

BATCH = 32
TRAINING_BUDGET = 2000  # With BATCH, the defaults of its training script.
PARSING_BUDGETS = {"cpu": (125, 250, 500, 1000, 2000), "cuda": (2000, 8000, 32_000, 64_000)}


def frame(tokenizer: Any, ids: list[int]) -> list[int]:
    return [tokenizer.cls_token_id, *ids, tokenizer.sep_token_id]


# transformers 5 dropped this method, which benepar calls.
transformers.PreTrainedTokenizerBase.build_inputs_with_special_tokens = frame


@dataclass
class Example:
    words: list[str]
    tree: Any = None

    @property
    def space_after(self) -> list[bool]:
        return [True] * len(self.words)

    def pos(self) -> list[tuple[str, str]]:
        return self.tree.pos() if self.tree else [(word, "_") for word in self.words]


def untrained(job: Job) -> Any:
    settings = HParams(
        use_pretrained=True,
        pretrained_model=job["encoder"],
        use_chars_lstm=False,
        use_encoder=True,
        num_layers=2,
        d_model=1024,
        num_heads=8,
        d_kv=64,
        d_ff=2048,
        encoder_max_len=512,
        morpho_emb_dropout=0.2,
        attention_dropout=0.2,
        relu_dropout=0.1,
        residual_dropout=0.2,
        d_label_hidden=256,
        predict_tags=True,
        d_tag_hidden=256,
        tag_loss_scale=5.0,
        force_root_constituent=True,
    )
    tags = {tag: index for index, tag in enumerate(job["tags"])}
    labels = {"::".join(chain): index for index, chain in enumerate([(), *job["chains"]])}
    return ChartParser(tags, labels, None, settings).to(job["device"])


def trees(parser: Any, sentences: list[list[str]], budget: int) -> list[Any]:
    return parser.parse(list(map(Example, sentences)), subbatch_max_tokens=budget)


def tune(job: Job) -> Task:
    """In a process of its own, so that larger batches do not count in benepar's peak memory."""
    parser, sample, budgets = untrained(job), job["warm_up"], PARSING_BUDGETS[job["device"]]
    shift = label_shift(parser, job)
    parser.f_label[-1].bias.data -= shift
    seconds = dict.fromkeys(budgets, 0.0)
    for budget in (*budgets, *reversed(budgets)):
        seconds[budget] += timed(trees, parser, sample, budget)[1]
    return None, {"budget": min(seconds, key=seconds.get), "shift": shift}


def label_shift(parser: Any, job: Job) -> float:
    """Untrained heads label every span. Lowered by this, they build no more than a trained one."""
    sentences = list(map(Example, job["warm_up"][:20]))
    charts = parser.parse(sentences, return_scores=True, subbatch_max_tokens=500)
    best = [torch.tensor(chart[..., 1:]).amax(-1) for chart in charts]
    scores = torch.cat([one[tuple(torch.triu_indices(*one.shape))] for one in best])
    return scores.topk(int(job["labelled_spans"] * len(sentences))).values[-1].item()


def parse(job: Job) -> Task:
    parser, budget = untrained(job), job["budget"]
    parser.f_label[-1].bias.data -= job["shift"]
    trees(parser, job["warm_up"][: 20 if job["device"] == "cpu" else None], budget)
    return lambda number: len(trees(parser, job["rounds"][number], budget)), {}


def train(job: Job) -> Task:
    parser = untrained(job).train()
    examples = []
    for words, text in job["trees"]:
        examples.append(Example(words, nltk.Tree("TOP", [nltk.Tree.fromstring(text)])))
    random.Random(1).shuffle(examples)
    optimizer = torch.optim.Adam(parser.parameters(), lr=5e-6, betas=(0.9, 0.98), eps=1e-9)

    def step() -> int:
        batch = [examples.pop() for _ in range(BATCH)]
        optimizer.zero_grad()
        for _, part in parser.encode_and_collate_subbatches(batch, TRAINING_BUDGET):
            loss = parser.compute_loss(part)
            loss.item()
            loss.backward()
        optimizer.step()
        return sum(len(example.words) for example in batch)

    def run(number: int) -> float:
        return sum(step() for _ in range(job["training_sentences"] // BATCH)) / job["mean_length"]

    step()
    return run, {"batch_size": BATCH}


serve(tune, parse, train)
