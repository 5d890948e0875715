"""A GRU layer's passes on a CPU, where torch has no fused kernel and spends its time on some forty tiny steps a frame.

Only the recurrence is left inside the loops here. All that can be computed for every frame at once is.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn


class _Recurrence(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, driven: Tensor, weight: Tensor, bias: Tensor, state: Tensor) -> Tensor:
        """`driven`, frames x 3 x sequences x width, is the input's share of the reset, update and new gates."""
        gates = driven.detach().numpy().copy()
        width = driven.shape[3]
        matrices = weight.detach().numpy().reshape(3, width, width).transpose(0, 2, 1).copy()
        biases = bias.detach().numpy().reshape(3, 1, width)
        # sigmoid(x) is (1 + tanh(x / 2)) / 2, and numpy's tanh is the faster.
        gates[:, :2] = (gates[:, :2] + biases[:2]) / 2
        matrices[:2] /= 2
        states = np.empty((len(gates) + 1, *state.shape), gates.dtype)
        states[0] = state.detach().numpy()
        recalled = np.empty_like(states[1:])
        product = np.empty_like(gates[0])
        gating = product[:2]
        candidate = product[2]
        half = np.array(0.5, gates.dtype)
        new_bias = np.broadcast_to(biases[2], candidate.shape).copy()
        rows = zip(gates[:, :2], gates[:, 0], gates[:, 1], gates[:, 2], recalled, states[:-1], states[1:], strict=True)
        for both, reset, update, new, recall, before, after in rows:
            np.matmul(before, matrices, out=product)
            both += gating
            np.tanh(both, out=both)
            both *= half
            both += half
            np.add(candidate, new_bias, out=recall)
            new += reset * recall
            np.tanh(new, out=new)
            np.subtract(before, new, out=after)
            after *= update
            after += new
        context.save_for_backward(weight, *map(torch.from_numpy, (gates, recalled, states)))
        return torch.from_numpy(states[1:])

    @staticmethod
    def backward(context: Any, outer: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        weight, gates, recalled, states = context.saved_tensors
        reset, update, new = gates.unbind(1)
        before = states[:-1]
        through_new = (1 - update) * (1 - new * new)
        through_recall = through_new * reset
        # How each gate's recurrent share moves the next state; the loop turns these slopes into gradients.
        shares = [through_recall * recalled * (1 - reset), (before - new) * update * (1 - update), through_recall]
        slopes = torch.stack(shares, dim=2)
        inner = outer.clone(memory_format=torch.contiguous_format)
        matrix = weight.detach().numpy()
        carried = np.zeros_like(inner[0].numpy())
        arrays = (one.numpy()[::-1] for one in (inner, inner[:, :, None], slopes, slopes.flatten(2), update))
        for count, (gradient, column, slope, flat, kept) in enumerate(zip(*arrays, strict=True)):
            gradient += carried
            slope *= column
            carried = flat @ matrix
            carried += gradient * kept
            if count % 8 == 0:
                carried[np.abs(carried) < 1e-25] = 0  # a vanishing gradient would turn denormal, and very slow
        recurrent = slopes.flatten(2).flatten(0, 1)
        driven = torch.stack([slopes[:, :, 0], slopes[:, :, 1], inner * through_new], dim=1)
        return driven, recurrent.T @ before.flatten(0, 1), recurrent.sum(dim=0), torch.from_numpy(carried)


def run_gru(layer: nn.GRU, frames: Tensor, state: Tensor | None) -> tuple[Tensor, Tensor]:
    """What `layer(frames, state)` gives, for one batch-first layer in one direction."""
    weight_in, weight, bias_in, bias = layer.parameters()
    driven = nn.functional.linear(frames, weight_in, bias_in).unflatten(2, (3, -1)).permute(1, 2, 0, 3)
    start = frames.new_zeros(len(frames), layer.hidden_size) if state is None else state[0]
    states: Tensor = _Recurrence.apply(driven, weight, bias, start)
    return states.transpose(0, 1), states[-1:]
