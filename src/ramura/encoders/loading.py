"""Loading a Hugging Face encoder."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from torch import nn
from transformers import AutoConfig, AutoModel, AutoModelForMaskedLM, AutoTokenizer
from transformers.utils import logging as hub_logging

from ramura.errors import RamuraError, UsageError, first_line
from ramura.memory import is_out_of_memory

log = logging.getLogger(__name__)

# The window of an encoder that states no limit, and the widest worth its quadratic attention.
MAX_WINDOW = 512


@contextmanager
def quietly() -> Iterator[None]:
    """Silence transformers' reports on weights: ``load_encoder`` checks those itself."""
    verbosity, bars = hub_logging.get_verbosity(), hub_logging.is_progress_bar_enabled()
    hub_logging.set_verbosity_error()
    hub_logging.disable_progress_bar()
    try:
        yield
    finally:
        hub_logging.set_verbosity(verbosity)
        if bars:
            hub_logging.enable_progress_bar()


def load_encoder(
    name: str | Path, *, with_mlm_head: bool = False, layers: int = 0, **options: Any
) -> nn.Module:
    """An encoder in float32, with all of its weights, and without running code from its folder.

    With ``layers``, it keeps only that many, from the bottom.
    """
    config = AutoConfig.from_pretrained(name, trust_remote_code=False)
    if config.is_encoder_decoder:
        raise ValueError("it is an encoder-decoder model, and Ramura needs an encoder")
    if getattr(config, "quantization_config", None):
        raise ValueError("it is quantized, and Ramura needs full weights")
    if layers > config.num_hidden_layers:
        raise UsageError(f"cannot keep {layers} layers: '{name}' has {config.num_hidden_layers}")
    if layers:
        config.num_hidden_layers = layers
        if getattr(config, "layer_types", None):
            config.layer_types = config.layer_types[:layers]
        options["config"] = config
    options |= {"dtype": torch.float32, "trust_remote_code": False, "output_loading_info": True}
    kind = AutoModelForMaskedLM if with_mlm_head else AutoModel
    # Attention is always named here, because a config can name a kernel to fetch and run.
    try:
        encoder, report = kind.from_pretrained(name, attn_implementation="sdpa", **options)
    except ValueError:
        encoder, report = kind.from_pretrained(name, attn_implementation="eager", **options)
    missing = sorted(key for key in report["missing_keys"] if "pooler" not in key)
    if with_mlm_head and missing:
        missing = [key for key in missing if key.startswith(encoder.base_model_prefix + ".")]
        log.warning("%s has no masked-language head, so a new one starts from random weights", name)
    if missing:
        raise ValueError(f"{len(missing)} of its weights are missing, such as {missing[0]}")
    # Weights converted from TensorFlow can be transposed views, which safetensors refuses.
    for parameter in encoder.parameters():
        parameter.data = parameter.data.contiguous()
    return encoder


def load_pretrained(
    name: str, *, with_mlm_head: bool = False, layers: int = 0
) -> tuple[nn.Module, Any]:
    """An encoder and its tokenizer, by Hub id or folder."""
    try:
        with quietly() if Path(name).is_dir() else _only_download_bars():
            encoder = load_encoder(name, with_mlm_head=with_mlm_head, layers=layers)
            return encoder, AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    except Exception as error:  # transformers, tokenizers and the Hub client share no base class.
        if isinstance(error, UsageError) or is_out_of_memory(error):
            raise
        raise RamuraError(
            f"cannot load the encoder '{name}': {first_line(error).rstrip('.')}. Check its name "
            "and your connection, or download it elsewhere and give its folder to --encoder"
        ) from None


@contextmanager
def _only_download_bars() -> Iterator[None]:
    from huggingface_hub.utils.tqdm import are_progress_bars_disabled, enable_progress_bars

    wanted = not are_progress_bars_disabled()
    with quietly():
        if wanted:
            enable_progress_bars()
        yield


def usable_window(encoder: Any) -> int:
    """How many pieces the encoder takes. Tokenizers often misstate this, so the model decides."""
    limit = getattr(encoder.config, "max_position_embeddings", None) or 0
    table = getattr(getattr(encoder, "embeddings", None), "position_embeddings", None)
    if isinstance(table, nn.Embedding) and table.padding_idx is not None:
        # RoBERTa's kin number positions from just after the padding index.
        limit = table.num_embeddings - table.padding_idx - 1
    return min(limit, MAX_WINDOW) if limit > 0 else MAX_WINDOW
