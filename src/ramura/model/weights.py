"""A network's weights in a model folder."""

from pathlib import Path

from safetensors.torch import load_file, save_file

from ramura.model.encoders.loading import load_encoder, quietly
from ramura.model.network import Network
from ramura.model.storage import store
from ramura.model.storage.metadata import Metadata
from ramura.support.errors import first_line, is_out_of_memory


def save_network(network: Network, folder: Path) -> None:
    with quietly():
        network.encoder.save_pretrained(folder / store.ENCODER)
    # Cloned, because on a GPU an LSTM's weights are views of one buffer.
    heads = {name: value.cpu().clone() for name, value in network.heads.state_dict().items()}
    save_file(heads, folder / store.HEADS)


def load_network(folder: Path, metadata: Metadata) -> Network:
    """Reads JSON and safetensors only."""
    try:
        with quietly():
            encoder = load_encoder(
                folder / store.ENCODER, local_files_only=True, use_safetensors=True
            )
        network = Network(encoder, metadata.architecture, metadata.tasks)
        network.heads.load_state_dict(load_file(folder / store.HEADS))
    except Exception as error:  # transformers, torch and safetensors share no base class.
        if is_out_of_memory(error):
            raise
        raise store.damaged(folder, first_line(error)) from None
    return network.eval()


def copy_heads(folder: Path, network: Network) -> None:
    """Start the network's heads from a model's, whose labels are the first of the network's.

    A new label starts as the mean of the old ones, so it changes no answer until it is learnt.
    """
    weights = network.heads.state_dict()
    for name, old in load_file(folder / store.HEADS).items():
        if name in weights:
            weights[name][: len(old)] = old
            weights[name][len(old) :] = old.mean(0)
