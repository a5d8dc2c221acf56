"""An encoder's layers: running only the lowest, and finding which one a parameter is in."""

import copy
from typing import Any

from torch import nn

from ramura.model.encoders.families import family_of


def lowest_layers(encoder: Any, count: int) -> Any:
    """A shallow copy of the encoder as it is now, which runs only its lowest ``count`` layers.

    It shares the encoder's parameters, so gradients reach them. Threads may call both at once.
    An encoder with fewer layers runs whole, and so does one whose layers are not in one list.
    """
    family = family_of(encoder.config)
    layer_list = family.layer_list(encoder)
    if layer_list is None or count >= encoder.config.num_hidden_layers:
        return encoder
    shorter = parent = _shallow_copy(encoder)
    shorter.config = copy.copy(encoder.config)
    family.cut_config(shorter.config, list(range(1, count + 1)))
    *path, last = layer_list.split(".")
    for name in path:
        child = _shallow_copy(parent.get_submodule(name))
        setattr(parent, name, child)
        parent = child
    setattr(parent, last, getattr(parent, last)[:count])
    return shorter


def layer_of(encoder: Any, parameter_name: str) -> int:
    """The depth of a parameter, named as in ``encoder.named_parameters()``.

    Embeddings have depth 0, and the layers 1 to n. Anything else, such as a final norm, has n.
    """
    layer_list = family_of(encoder.config).layer_list(encoder)
    if layer_list and parameter_name.startswith(f"{layer_list}."):
        return int(parameter_name.removeprefix(f"{layer_list}.").partition(".")[0]) + 1
    return 0 if "embed" in parameter_name else encoder.config.num_hidden_layers


def _shallow_copy(module: nn.Module) -> Any:
    """A module with the same submodules, any of which can be replaced in the copy alone."""
    clone = copy.copy(module)
    clone._modules = dict(module._modules)
    return clone
