"""Encoders of a few thousand weights, with the traits of real ones."""

import string

import torch
import transformers
from support import SAMPLE
from tokenizers import ByteLevelBPETokenizer

import ramura

SHAPE = {
    "hidden_size": 32,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "intermediate_size": 64,
}
WORDS = sorted({word for one in ramura.read(SAMPLE / "train.mrg") for word in one.words})
SYLLABLES = sorted({part for word in WORDS for part in word.split("_")})
LETTERS = sorted(set("".join(SYLLABLES) + string.printable.strip() + "ăâîșțşţȘȚŞŢàòó"))


def _save(folder, tokenizer, model_class, config_class, **config):
    torch.manual_seed(0)
    model = model_class(config_class(vocab_size=len(tokenizer), **(SHAPE | config)))
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def make_bert(folder, *, positions=48, lowercase=False, layers=1):
    """``model_max_length`` is left at its default of 1e30, as RoBERT's is."""
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *LETTERS, *SYLLABLES]
    pieces += ["##" + letter for letter in LETTERS]
    vocabulary = {piece: index for index, piece in enumerate(dict.fromkeys(pieces))}
    tokenizer = transformers.BertTokenizer(
        vocab=vocabulary, do_lower_case=lowercase, strip_accents=False
    )
    classes = transformers.BertModel, transformers.BertConfig
    shape = {"max_position_embeddings": positions, "num_hidden_layers": layers}
    return _save(folder, tokenizer, *classes, **shape)


def make_robert(folder):
    """Uncased with its accents kept, and only ``.bin`` weights."""
    make_bert(folder, lowercase=True)
    state = transformers.BertModel.from_pretrained(folder).state_dict()
    # Checkpoints converted from TensorFlow hold transposed views.
    torch.save({k: v.t().contiguous().t() for k, v in state.items()}, folder / "pytorch_model.bin")
    (folder / "model.safetensors").unlink()
    return folder


def make_corola(folder):
    """A masked language model with 256 positions and a 500,000-piece vocabulary."""
    make_bert(folder)
    shape = SHAPE | {"hidden_size": 8}
    config = transformers.BertConfig(vocab_size=500_000, max_position_embeddings=256, **shape)
    transformers.BertForMaskedLM(config).save_pretrained(folder)
    return folder


def make_phobert(folder):
    """The real slow tokenizer class, and 258 positions of which 256 are usable."""
    whole = ["chủ_tịch", "hoà"]
    merges = []
    for word in whole:
        letters = [*word[:-1], word[-1] + "</w>"]
        merges += [f"{''.join(letters[:at])} {letters[at]} 1" for at in range(1, len(letters))]
    pieces = [*whole, *LETTERS, *(letter + "@@" for letter in LETTERS)]
    (folder / "vocab.txt").write_text("".join(f"{piece} 1\n" for piece in pieces), "utf-8")
    (folder / "bpe.codes").write_text("\n".join(merges) + "\n", "utf-8")
    tokenizer = transformers.PhobertTokenizer(str(folder / "vocab.txt"), str(folder / "bpe.codes"))
    classes = transformers.RobertaModel, transformers.RobertaConfig
    return _save(folder, tokenizer, *classes, max_position_embeddings=258, pad_token_id=1)


def make_byte_level(folder):
    """Like RoBERTa's, whose pieces hold the space before a word."""
    special = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
    learner = ByteLevelBPETokenizer()
    learner.train_from_iterator([" ".join(SYLLABLES)] * 2, vocab_size=600, special_tokens=special)
    learner.save_model(str(folder))
    tokenizer = transformers.RobertaTokenizer.from_pretrained(folder)
    classes = transformers.RobertaModel, transformers.RobertaConfig
    return _save(folder, tokenizer, *classes, max_position_embeddings=66, pad_token_id=1)


def make_unigram(folder):
    """XLM-R's kind of tokenizer, whose mask piece comes last."""
    special = [(piece, 0.0) for piece in ("<s>", "<pad>", "</s>", "<unk>")]
    pieces = [*(("▁" + part, -5.0) for part in SYLLABLES), *((x, -9.0) for x in ["▁", *LETTERS])]
    tokenizer = transformers.XLMRobertaTokenizer(vocab=[*special, *pieces, ("<mask>", 0.0)])
    classes = transformers.XLMRobertaModel, transformers.XLMRobertaConfig
    return _save(folder, tokenizer, *classes, max_position_embeddings=66, pad_token_id=1)


def make_distilbert(folder, *, layers=1):
    """BERT's layers under other names."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(make_bert(folder))
    classes = transformers.DistilBertModel, transformers.DistilBertConfig
    shape = {"hidden_dim": 64, "max_position_embeddings": 48, "num_hidden_layers": layers}
    return _save(folder, tokenizer, *classes, **shape)


def make_modernbert(folder, *, layers=1):
    """Pre-norm layers of two kinds with rotary positions, so its graph must be traced."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(make_bert(folder))
    classes = transformers.ModernBertModel, transformers.ModernBertConfig
    ids = {"pad": 0, "bos": 2, "cls": 2, "eos": 3, "sep": 3}
    shape = {"num_hidden_layers": layers, "local_attention": 8, "max_position_embeddings": 48}
    return _save(
        folder, tokenizer, *classes, **shape, **{f"{k}_token_id": i for k, i in ids.items()}
    )
