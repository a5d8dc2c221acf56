"""benepar's parsing and training, through its own classes, with 2 self-attention layers."""

import random
from dataclasses import dataclass
from typing import Any

import nltk
import torch
import transformers
from benepar.decode_chart import ChartDecoder
from benepar.nkutil import HParams
from benepar.parse_chart import ChartParser
from protocol import TRAINING_SENTENCES, Job, Round, mean_length, round_of, serve, timed

BATCH = 32
TRAINING_BUDGET = 2000  # With BATCH, the defaults of its training script.
PARSING_BUDGETS = (250, 500, 1000, 2000)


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


def untrained(job: Job) -> tuple[Any, list[Example]]:
    examples = [
        Example(one["words"], nltk.Tree("TOP", [nltk.Tree.fromstring(one["tree"])]))
        for one in job["train"]
    ]
    tags = sorted({tag for example in examples for _, tag in example.pos()})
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
    labels = ChartDecoder.build_vocab([example.tree for example in examples])
    return ChartParser({tag: i for i, tag in enumerate(tags)}, labels, None, settings), examples


def parse(job: Job) -> tuple[Round, str]:
    parser, _ = untrained(job)

    def trees(sentences: Any, budget: int) -> list[Any]:
        return parser.parse(
            [Example(one["words"]) for one in sentences], subbatch_max_tokens=budget
        )

    trees(job["dev"][:50], PARSING_BUDGETS[0])
    best = min(PARSING_BUDGETS, key=lambda budget: timed(trees, job["dev"][:200], budget)[1])
    note = f"batches of {best} pieces, the quickest of {PARSING_BUDGETS} on dev"
    return lambda number: len(trees(round_of(job["test"], job, number), best)), note


def train(job: Job) -> tuple[Round, str]:
    parser, examples = untrained(job)
    random.Random(1).shuffle(examples)
    optimizer = torch.optim.Adam(parser.parameters(), lr=5e-6, betas=(0.9, 0.98), eps=1e-9)
    parser.train()

    def step() -> int:
        batch = [examples.pop() for _ in range(BATCH)]
        optimizer.zero_grad()
        for _, part in parser.encode_and_collate_subbatches(batch, TRAINING_BUDGET):
            parser.compute_loss(part).backward()
        optimizer.step()
        return sum(len(example.words) for example in batch)

    def run(number: int) -> float:
        return sum(step() for _ in range(TRAINING_SENTENCES // BATCH)) / mean_length(job)

    step()
    return run, f"batches of {BATCH}, in sub-batches of {TRAINING_BUDGET} pieces"


serve(parse=parse, train=train)
