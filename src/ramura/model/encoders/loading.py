"""Loading a Hugging Face encoder."""

import logging
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from torch import nn
from transformers import AutoConfig, AutoModel, AutoModelForMaskedLM, AutoTokenizer
from transformers.utils import logging as hub_logging

from ramura.model.encoders.families import family_of
from ramura.support.errors import RamuraError, UsageError, first_line, is_out_of_memory

log = logging.getLogger(__name__)

# The most pieces that any encoder is given at once, since attention's cost is quadratic in them.
MAX_WINDOW = 512

Layers = int | Sequence[int]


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
    name: str | Path, *, with_mlm_head: bool = False, layers: Layers = 0, **options: Any
) -> nn.Module:
    """An encoder in float32, with all of its weights, and without fetching or running any code.

    ``layers`` is how many layers to keep from the bottom, with 0 for all. Or it lists the layers
    to keep, counted from 1. ``options`` go to ``from_pretrained``.
    """
    config = AutoConfig.from_pretrained(name, trust_remote_code=False)
    if config.is_encoder_decoder:
        raise ValueError("it is an encoder-decoder model, and Ramura needs an encoder")
    if getattr(config, "quantization_config", None):
        raise ValueError("it is quantized, and Ramura needs full weights")
    numbers = _layer_numbers(layers, name, config.num_hidden_layers)
    if numbers:
        family_of(config).cut_config(config, numbers)
    encoder = _from_pretrained(name, with_mlm_head, options | {"config": config})
    if numbers and numbers[-1] > len(numbers):
        # The encoder has the right shape, but the weights of the lowest layers.
        deeper = load_encoder(name, layers=numbers[-1], **options)
        _copy_layers(deeper, numbers, encoder.base_model)
    return encoder


def _layer_numbers(layers: Layers, name: str | Path, available: int) -> list[int]:
    if isinstance(layers, int):
        if layers > available:
            raise UsageError(f"cannot keep {layers} layers: '{name}' has {available}")
        return list(range(1, layers + 1))
    numbers = list(layers)
    if numbers != [number for number in range(1, available + 1) if number in numbers]:
        raise UsageError(
            f"cannot keep the layers {numbers}: list them in rising order, from among the layers "
            f"1 to {available} of '{name}'"
        )
    return numbers


def _copy_layers(source: Any, numbers: list[int], target: Any) -> None:
    layer_list = family_of(source.config).layer_list(source)
    refusal = f"cannot keep the layers {numbers} of this {source.config.model_type} encoder"
    if layer_list is None:
        raise UsageError(f"{refusal}: give a number of layers to keep from the bottom")
    for place, number in enumerate(numbers):
        weights = source.get_submodule(layer_list)[number - 1].state_dict()
        try:
            target.get_submodule(layer_list)[place].load_state_dict(weights)
        except RuntimeError:  # ModernBERT's first layer, for one, has no norm.
            raise UsageError(f"{refusal}: layer {number} cannot stand in for {place + 1}") from None


def _from_pretrained(name: str | Path, with_mlm_head: bool, options: Mapping[str, Any]) -> Any:
    options = {**options, "dtype": torch.float32, "output_loading_info": True}
    # With kernels on, transformers fetches them from the Hub once the encoder is on a GPU.
    options |= {"trust_remote_code": False, "use_kernels": False}
    # For .bin weights, transformers would ask a service to convert them and open a pull request.
    os.environ["DISABLE_SAFETENSORS_CONVERSION"] = "1"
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
    name: str, *, with_mlm_head: bool = False, layers: Layers = 0
) -> tuple[nn.Module, Any]:
    """An encoder and its tokenizer, by Hub id or folder. See ``load_encoder`` for ``layers``."""
    try:
        with quietly() if Path(name).is_dir() else _only_download_bars():
            encoder = load_encoder(name, with_mlm_head=with_mlm_head, layers=layers)
            tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    except Exception as error:  # transformers, tokenizers and the Hub client share no base class.
        if isinstance(error, UsageError) or is_out_of_memory(error):
            raise
        raise RamuraError(
            f"cannot load the encoder '{name}': {first_line(error).rstrip('.')}. Check its name "
            "and your connection, or download it elsewhere and give its folder to --encoder"
        ) from None
    _check_that_it_runs(encoder.base_model, name)
    return encoder, tokenizer


@torch.no_grad()
def _check_that_it_runs(encoder: Any, name: str) -> None:
    """Some need more than subwords: X-MOD a language, and others an image or a page's layout."""
    ids = torch.ones(1, 8, dtype=torch.long)
    try:
        shape = encoder(input_ids=ids, attention_mask=ids).last_hidden_state.shape
        if shape != (*ids.shape, encoder.config.hidden_size):
            raise ValueError("it does not give a vector for each subword")
    except Exception as error:
        if is_out_of_memory(error):
            raise
        raise RamuraError(
            f"Ramura cannot run the encoder '{name}', of the type {encoder.config.model_type}, on "
            f"subwords alone ({first_line(error).rstrip('.')}). Choose another --encoder"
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
    return min(family_of(encoder.config).position_limit(encoder) or MAX_WINDOW, MAX_WINDOW)
