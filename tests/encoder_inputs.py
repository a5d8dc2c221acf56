"""Batches for the tiny encoders."""

from collections import Counter

import transformers
from tiny_encoders import WORDS

from ramura.data.schemes.scheme import Spelling
from ramura.data.subwords.splitter import Splitter
from ramura.exporting.encoder.quantization import sample_windows


def splitter_for(folder):
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    return Splitter.for_training(tokenizer, spelling=Spelling(), words=WORDS, window=48)


def sample_for(folder):
    return sample_windows(Counter(WORDS), splitter_for(folder))
