"""What differs between families of encoders. To support a family better, add an adapter here."""

from operator import attrgetter
from typing import Any, NamedTuple

from torch import Tensor, nn


class PostNormLayer(NamedTuple):
    """The parts of a layer like BERT's, from which the fused ONNX graph is built."""

    query: nn.Linear
    key: nn.Linear
    value: nn.Linear
    attention_output: nn.Linear
    attention_norm: nn.LayerNorm
    feed_forward_input: nn.Linear
    feed_forward_output: nn.Linear
    feed_forward_norm: nn.LayerNorm


class FusedParts(NamedTuple):
    """All that the fused ONNX graph needs of an encoder."""

    positions: Tensor
    """Shape (positions, width): what is added to the embedded pieces."""
    embedding_norm: nn.LayerNorm
    layers: list[PostNormLayer]


class Family:
    """The adapter for any encoder, such as ModernBERT or DeBERTa. Its ONNX graph is traced."""

    feed_forward_key = "intermediate_size"
    """Where the config holds the number of units in a feed-forward layer."""

    def layer_list(self, encoder: Any) -> str | None:
        """The name of the submodule that lists the layers.

        ``None`` if there is no one such list: ALBERT repeats one layer, and XLM has four lists.
        """
        count = encoder.config.num_hidden_layers
        names = [
            name
            for name, module in encoder.named_modules()
            if isinstance(module, nn.ModuleList) and len(module) == count
        ]
        outermost = [name for name in names if not name.startswith(tuple(f"{n}." for n in names))]
        return outermost[0] if len(outermost) == 1 else None

    def cut_config(self, config: Any, numbers: list[int]) -> None:
        """Change a config to describe only these layers, counted from 1."""
        layer_types = getattr(config, "layer_types", None)
        config.num_hidden_layers = len(numbers)
        if layer_types:
            config.layer_types = [layer_types[number - 1] for number in numbers]

    def position_limit(self, encoder: Any) -> int | None:
        """The most pieces that the encoder takes at once, if it has a limit."""
        table = getattr(getattr(encoder, "embeddings", None), "position_embeddings", None)
        if isinstance(table, nn.Embedding) and table.padding_idx is not None:
            return table.num_embeddings - _first_position(table)
        limit = getattr(encoder.config, "max_position_embeddings", None) or 0
        return limit if limit > 0 else None

    def fused_parts(self, encoder: Any) -> FusedParts | None:
        """``None`` if the fused graph would not compute what this encoder does."""
        return None


class Bert(Family):
    """BERT, RoBERTa, XLM-R and CamemBERT."""

    _LAYER = attrgetter(
        "attention.self.query",
        "attention.self.key",
        "attention.self.value",
        "attention.output.dense",
        "attention.output.LayerNorm",
        "intermediate.dense",
        "output.dense",
        "output.LayerNorm",
    )

    def layer_list(self, encoder: Any) -> str:
        return "encoder.layer"

    def fused_parts(self, encoder: Any) -> FusedParts | None:
        if encoder.config.hidden_act != "gelu" or encoder.config.is_decoder:
            return None
        embeddings = encoder.embeddings
        table = embeddings.position_embeddings
        return FusedParts(
            table.weight[_first_position(table) :] + embeddings.token_type_embeddings.weight[0],
            embeddings.LayerNorm,
            [PostNormLayer(*self._LAYER(layer)) for layer in encoder.encoder.layer],
        )


class DistilBert(Family):
    """BERT's layers under other names, and no token types."""

    feed_forward_key = "hidden_dim"

    _LAYER = attrgetter(
        "attention.q_lin",
        "attention.k_lin",
        "attention.v_lin",
        "attention.out_lin",
        "sa_layer_norm",
        "ffn.lin1",
        "ffn.lin2",
        "output_layer_norm",
    )

    def layer_list(self, encoder: Any) -> str:
        return "transformer.layer"

    def fused_parts(self, encoder: Any) -> FusedParts | None:
        if encoder.config.activation != "gelu":
            return None
        return FusedParts(
            encoder.embeddings.position_embeddings.weight,
            encoder.embeddings.LayerNorm,
            [PostNormLayer(*self._LAYER(layer)) for layer in encoder.transformer.layer],
        )


_BY_MODEL_TYPE = {
    "bert": Bert,
    "camembert": Bert,
    "distilbert": DistilBert,
    "roberta": Bert,
    "xlm-roberta": Bert,
}


def family_of(config: Any) -> Family:
    return _BY_MODEL_TYPE.get(config.model_type, Family)()


def _first_position(table: nn.Embedding) -> int:
    """RoBERTa and the models based on it number positions from just after the padding index."""
    return 0 if table.padding_idx is None else table.padding_idx + 1
