"""A new WordPiece vocabulary, and an untrained BERT for it."""

import logging
from typing import Any

from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, trainers
from transformers import BertConfig, BertForMaskedLM, BertTokenizer

from ramura.training.pretraining.recipe import PretrainingRecipe
from ramura.training.pretraining.text import Corpus

log = logging.getLogger(__name__)

_SPECIAL = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]


def learn_vocabulary(corpus: Corpus, recipe: PretrainingRecipe) -> dict[str, int]:
    """The same text always gives the same vocabulary. Accents are kept."""
    learner = Tokenizer(models.WordPiece(unk_token="[UNK]"))
    normalizer = normalizers.BertNormalizer(lowercase=recipe.lowercase, strip_accents=False)
    learner.normalizer, learner.pre_tokenizer = normalizer, pre_tokenizers.BertPreTokenizer()
    letters: set[str] = set()
    for line in corpus:
        letters.update(normalizer.normalize_str(line))
    # The trainer numbers word-inner letters in hash order, and breaks ties between merges by those
    # numbers. Naming the letters first fixes them.
    inner = [f"##{letter}" for letter in sorted(letters) if not letter.isspace()]
    trainer = trainers.WordPieceTrainer(
        vocab_size=recipe.vocabulary, special_tokens=_SPECIAL + inner, show_progress=False
    )
    learner.train_from_iterator(iter(corpus), trainer)
    vocabulary = learner.get_vocab()
    if len(vocabulary) != recipe.vocabulary:
        log.warning("this text gives %d pieces, not %d", len(vocabulary), recipe.vocabulary)
    return vocabulary


def new_bert(vocabulary: dict[str, int], recipe: PretrainingRecipe) -> tuple[Any, Any]:
    tokenizer = BertTokenizer(
        vocab=vocabulary,
        do_lower_case=recipe.lowercase,
        strip_accents=False,
        model_max_length=recipe.positions,
    )
    config = BertConfig(
        vocab_size=len(vocabulary),
        hidden_size=recipe.width,
        num_hidden_layers=recipe.layers,
        num_attention_heads=recipe.heads,
        intermediate_size=4 * recipe.width,
        max_position_embeddings=recipe.positions,
    )
    return BertForMaskedLM(config), tokenizer
