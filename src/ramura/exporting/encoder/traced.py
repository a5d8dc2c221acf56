"""The ONNX graph of any encoder, traced by torch."""

import logging
import warnings
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from ramura.exporting.builder import OPSET
from ramura.pipeline.session import import_runtime


class _FromEmbeddings(nn.Module):
    def __init__(self, encoder: nn.Module) -> None:
        super().__init__()
        self.encoder = encoder

    def forward(self, pieces: Tensor) -> Tensor:
        return self.encoder(inputs_embeds=pieces[None], return_dict=True).last_hidden_state[0]


def write_traced(encoder: Any, path: Path) -> None:
    import_runtime()
    example = encoder.get_input_embeddings()(torch.arange(8))
    disabled = logging.root.manager.disable
    logging.disable(
        logging.WARNING
    )  # The exporter warns at length, and the graph is checked anyway.
    try:
        with warnings.catch_warnings(action="ignore"):
            torch.onnx.export(
                _FromEmbeddings(encoder).eval(),
                (example,),
                path,
                input_names=["pieces"],
                dynamic_shapes=({0: torch.export.Dim.DYNAMIC},),
                opset_version=OPSET,
                external_data=False,
                verbose=False,
            )
    finally:
        logging.disable(disabled)
