"""An encoder's layers: running only the lowest, and finding which one a parameter is in."""

import copy
from typing import Any

from torch import nn

from ramura.model.encoders.families import family_of


class LowestLayers(nn.Module):
    """Called like an encoder, but runs only its lowest layers. See ``lowest_layers``."""

    def __init__(self, encoder: Any, count: int) -> None:
        super().__init__()
        family = family_of(encoder.config)
        self._layer_list = family.layer_list(encoder)
        self.config = copy.deepcopy(encoder.config)
        if self._layer_list:
            kept = min(count, encoder.config.num_hidden_layers)
            family.cut_config(self.config, list(range(1, kept + 1)))
        # In a tuple, torch does not take it for a submodule, whose weights would be saved twice.
        self._encoder = (encoder,)

    def as_encoder(self) -> Any:
        """A shallow copy of the encoder as it is now, with a shorter list of layers."""
        (encoder,) = self._encoder
        if self._layer_list is None:
            return encoder
        shorter = parent = _shallow_copy(encoder)
        shorter.config = self.config
        *path, last = self._layer_list.split(".")
        for name in path:
            child = _shallow_copy(parent.get_submodule(name))
            setattr(parent, name, child)
            parent = child
        setattr(parent, last, getattr(parent, last)[: self.config.num_hidden_layers])
        return shorter

    def forward(self, *arguments: Any, **options: Any) -> Any:
        # A new copy for each call never changes the encoder, and never falls behind it.
        return self.as_encoder()(*arguments, **options)


def lowest_layers(encoder: nn.Module, count: int) -> LowestLayers:
    """A module that is called like ``encoder``, and runs only its lowest ``count`` layers.

    It has no parameters of its own. It uses the encoder's, so gradients reach them, and it follows
    the encoder's input embeddings, device and training mode. Threads may call both at once.

    An encoder with fewer layers runs whole, and so does one whose layers are not in one list.
    """
    if count < 1:
        raise ValueError(f"count must be at least 1, not {count}")
    return LowestLayers(encoder, count)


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
