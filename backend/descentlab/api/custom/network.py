"""A module as runs and kernel predictors see a network. It is in evaluation mode throughout."""

import math
from copy import deepcopy
from typing import Self

import numpy as np
import torch

from descentlab.data.samples import Array
from descentlab.tangent.blocks import blocks, fill_by_tiles

BLOCK_ROWS = 512
JACOBIAN_NUMBERS = 2**25  # in one block of it, 256 MB; a kernel holds two blocks at once


class ModuleNetwork:
    def __init__(
        self, module: torch.nn.Module, row_shape: tuple[int, ...], dtype: torch.dtype
    ) -> None:
        self.module = module.to("cpu", dtype).eval()
        self._row_shape, self._dtype = row_shape, dtype

    def copy(self, dtype: torch.dtype | None = None) -> Self:
        return type(self)(deepcopy(self.module), self._row_shape, dtype or self._dtype)

    @property
    def trainable(self) -> list[torch.nn.Parameter]:
        return [parameter for parameter in self.module.parameters() if parameter.requires_grad]

    @property
    def penalised(self) -> list[torch.nn.Parameter]:
        """The weights, as against biases and gains, which have one dimension."""
        return [parameter for parameter in self.trainable if parameter.ndim > 1]

    @property
    def parameter_count(self) -> int:
        return sum(parameter.numel() for parameter in self.trainable)

    def flat(self) -> Array:
        return np.concatenate([part.detach().ravel() for part in self.trainable], dtype=float)

    def weight_norm(self) -> float:
        return math.sqrt(sum(float(w.detach().double().square().sum()) for w in self.penalised))

    def weights(self) -> dict[str, Array]:
        return {name: part.numpy().copy() for name, part in self.module.state_dict().items()}

    def tensor(self, x: Array) -> torch.Tensor:
        """A copy of the rows, which a module may change in place. Bytes stand for 0 to 1."""
        rows = torch.tensor(x, dtype=self._dtype).reshape(len(x), *self._row_shape)
        return rows / 255 if x.dtype == np.uint8 else rows

    def forward(self, x: Array) -> torch.Tensor:
        outputs: torch.Tensor = self.module(self.tensor(x))
        return outputs.reshape(len(x), -1)

    def logits(self, x: Array) -> Array:
        with torch.no_grad():
            pieces = [self.forward(x[block]).detach() for block in blocks(len(x), BLOCK_ROWS)]
        return np.concatenate(pieces, dtype=float)

    def kernel(self, x: Array, x2: Array | None = None) -> Array:
        exact, outputs = self.copy(torch.float64), self.logits(x[:1]).size
        kernel = np.empty((len(x) * outputs, len(x if x2 is None else x2) * outputs))
        rows = JACOBIAN_NUMBERS // (outputs * self.parameter_count)
        with np.errstate(over="ignore", invalid="ignore"):
            fill_by_tiles(kernel, x, x2, rows, exact._jacobian, lambda top, side: top @ side.T)
        return kernel

    def along_weights(self, x: Array) -> Array:
        exact, weights = self.copy(torch.float64), self.flat()
        return np.array([exact._jacobian(row[None]) @ weights for row in x])

    def _jacobian(self, x: Array) -> Array:
        """(rows × outputs) × parameters, by plain backward passes, which every module allows."""
        parameters, count = self.trainable, self.parameter_count
        jacobian = np.empty((len(x), self.logits(x[:1]).size, count))
        with torch.enable_grad():
            for row, gradients in zip(x, torch.from_numpy(jacobian), strict=True):
                for output, gradient in zip(self.forward(row[None])[0], gradients, strict=True):
                    parts = torch.autograd.grad(
                        output, parameters, retain_graph=True, materialize_grads=True
                    )
                    torch.cat([part.ravel() for part in parts], out=gradient)
        return jacobian.reshape(-1, count)
