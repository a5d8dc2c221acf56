"""AdamW over a network's trained parameters, on the best device, with state that can be saved."""

import math
from collections.abc import Callable, Iterable, Mapping

import numpy as np
import torch
from torch import Tensor, nn

from ramura.support.errors import RamuraError, memory_advice
from ramura.tasks.base.dropout import use_quick_dropout
from ramura.training.engine import distributed
from ramura.training.engine.settings import Optimization


def _cpu_has_bfloat16() -> bool:
    """Without these instructions, bfloat16 is emulated and slower than float32."""
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def _precision(device: torch.device, settings: Optimization) -> torch.dtype:
    """The type that the forward pass computes in. The weights are always float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.bfloat16 if native else torch.float16
    return torch.bfloat16 if settings.cpu_bfloat16 and _cpu_has_bfloat16() else torch.float32


class Optimizer:
    """Moves ``network`` to the training device, and updates the parameters that need gradients.

    For a parameter's name, ``rate_key`` names the setting that holds its peak learning rate, and
    ``rate_scale`` gives a factor for that rate, as for rates that decay by layer.
    """

    def __init__(
        self,
        network: nn.Module,
        settings: Optimization,
        rate_key: Callable[[str], str],
        rate_scale: Callable[[str], float] = lambda name: 1.0,
    ) -> None:
        self._network, self._settings = network, settings
        self.device = torch.empty(0, device="cuda" if torch.cuda.is_available() else "cpu").device
        self._precision = _precision(self.device, settings)
        self.cpu_bfloat16 = self.device.type == "cpu" and self._precision == torch.bfloat16
        self._scaler = torch.amp.GradScaler(
            self.device.type, enabled=self._precision == torch.float16
        )
        use_quick_dropout(network)
        network.to(self.device)
        self.parameters = {n: p for n, p in network.named_parameters() if p.requires_grad}
        self._rates = {key: getattr(settings, key) for key in map(rate_key, self.parameters)}
        groups: dict[tuple[float, float], list[Tensor]] = {}
        for name, parameter in self.parameters.items():
            decay = settings.weight_decay if parameter.ndim > 1 else 0.0
            rate = self._rates[rate_key(name)] * rate_scale(name)
            groups.setdefault((rate, decay), []).append(parameter)
        self._adam = torch.optim.AdamW(
            [
                {"params": parameters, "peak_rate": rate, "weight_decay": decay}
                for (rate, decay), parameters in groups.items()
            ],
            betas=(0.9, settings.beta2),
            fused=True,
        )
        # In float16, the gradient scaler sets itself up on its first loss. A rank whose share
        # of the first batch is empty has no loss, but must still unscale the summed gradients.
        self._scaler.scale(torch.zeros((), device=self.device))

    def step(
        self, losses: Iterable[Callable[[], Tensor]], *, number: int, rate_factor: float
    ) -> float:
        """Make update ``number`` from the sub-batches of all ranks, and return their summed loss.

        Each of ``losses`` computes the loss of one of this rank's sub-batches. The peak learning
        rates are multiplied by ``rate_factor``.
        """
        seed = np.random.default_rng([self._settings.seed, number, 1]).integers(2**63)
        torch.manual_seed(int(seed) + distributed.rank())
        self._network.train()
        self._adam.zero_grad()
        total, mixed = 0.0, self._precision != torch.float32
        for compute in losses:
            with torch.autocast(self.device.type, self._precision, enabled=mixed):
                loss = compute()
            if loss.requires_grad:
                self._scaler.scale(loss).backward()
            total += loss.item()
        # From here on, running out of memory is fatal. The all-reduce or the update may be half
        # done, so the caller must not retry with smaller sub-batches.
        with memory_advice("Free some, or use a smaller encoder, then go on with --resume"):
            parameters = list(self.parameters.values())
            total = distributed.all_reduce_gradients(parameters, total)
            if not math.isfinite(total):
                raise self._diverged(f"the loss became {total} at step {number + 1}")
            if all(parameter.grad is None for parameter in parameters):
                return total  # There is nothing to update, which the gradient scaler would refuse.
            self._scaler.unscale_(self._adam)
            if self._settings.clip_norm:
                nn.utils.clip_grad_norm_(parameters, self._settings.clip_norm)
            for group in self._adam.param_groups:
                group["lr"] = group["peak_rate"] * rate_factor
            self._scaler.step(self._adam)
            self._scaler.update()
        return total

    def _diverged(self, what: str) -> RamuraError:
        lower = " ".join(
            f"--set {key}={min(rate / 10, 1e-4):g}" for key, rate in self._rates.items()
        )
        return RamuraError(
            f"{what}, so training stopped. Start again with --overwrite and lower rates, such as "
            + lower
        )

    def weights(self) -> dict[str, Tensor]:
        """The trained parameters. The rest are as the pretrained encoder has them."""
        if not all(parameter.isfinite().all() for parameter in self.parameters.values()):
            raise self._diverged("some weights are no longer finite")
        return {name: value.detach().cpu().clone() for name, value in self.parameters.items()}

    def moments(self) -> dict[str, Tensor]:
        """The optimizer's state, as ``PARAMETER/KEY``."""
        return {
            f"{name}/{key}": value.cpu()
            for name, parameter in self.parameters.items()
            for key, value in self._adam.state.get(parameter, {}).items()
        }

    def restore(self, tensors: Mapping[str, Tensor]) -> None:
        """Load tensors that ``weights`` and ``moments`` returned."""
        for name, parameter in self.parameters.items():
            if name not in tensors or tensors[name].shape != parameter.shape:
                raise RamuraError(
                    "the checkpoint does not fit the encoder, which must have changed. Start "
                    "again with --overwrite"
                )
            with torch.no_grad():
                parameter.copy_(tensors[name])
        for full_name, value in tensors.items():
            name, _, key = full_name.partition("/")
            if key:
                parameter = self.parameters[name]
                self._adam.state[parameter][key] = value.to(parameter.device, copy=True)
