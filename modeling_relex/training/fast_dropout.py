"""Dropout for training on a CPU, where torch's own spends a fifth of each step drawing random numbers one by one."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.overrides import TorchFunctionMode


class FastDropout(TorchFunctionMode):
    """Within this mode, dropout (attention's too) takes four decisions from each random number.

    A mode reaches the stock backbones' functional calls without changing their code.
    """

    def __torch_function__(self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if func is functional.dropout:
            return dropout(*args, **kwargs)
        plain = len(args) == 3 and not kwargs.get("is_causal") and not kwargs.get("enable_gqa")
        if func is functional.scaled_dot_product_attention and plain and kwargs.get("dropout_p"):
            return attention(
                args[0], args[1], args[2], kwargs.get("attn_mask"), kwargs["dropout_p"], kwargs.get("scale")
            )
        return func(*args, **kwargs)


def dropout(input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    """`torch.nn.functional.dropout`, with `p` rounded to a multiple of 1/65536."""
    if not training or not 0 < p < 0.99:
        return functional.dropout(input, p, training)
    size = input.numel()
    noise = torch.empty(size // 4 + 1, dtype=torch.int64).random_(-(2**63), None).view(torch.int16)[:size]
    # Integer arithmetic in place: comparisons and conversions from bool are not vectorised.
    edge = round(p * 2**16) - 2**15
    keep = noise.clamp_(edge - 1, edge).sub_(edge - 1).to(input.dtype).view(input.shape)
    return input * keep * (1 / (1 - p))


def attention(query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, p: float, scale: float | None) -> Tensor:
    """Scaled dot-product attention with `dropout` on its weights."""
    logits = (query * (query.size(-1) ** -0.5 if scale is None else scale)) @ key.mT
    if mask is not None and mask.dtype == torch.bool:
        logits = logits.masked_fill(~mask, torch.finfo(logits.dtype).min)
    elif mask is not None:
        logits = logits + mask.clamp(min=torch.finfo(logits.dtype).min / 2).to(logits.dtype)
    return dropout(logits.softmax(-1), p) @ value
