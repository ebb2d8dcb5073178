"""Adversarial training without a second pass: a window is nudged the way that raised its loss when it was last seen."""

import hashlib
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from ..files import atomic_path

MAX_VALUES = 2**28  # 512 MB, or 350,000 tokens of a base-size encoder; windows past that are not nudged


class Adversary:
    """Remembers the gradient of each window's token embeddings. It is saved with checkpoints, so that runs resume.

    Args:
        size: The length of a window's whole nudge, as a share of the mean length of one token's embedding.
    """

    def __init__(self, size: float, process: int = 0) -> None:
        self.size, self.file_name = size, f"nudges_{process}.pth"
        self.directions: dict[str, Tensor] = {}
        self.held = 0

    def nudges(self, embeddings: nn.Embedding, input_ids: Tensor, attention_mask: Tensor) -> Tensor:
        """(windows, tokens, size) to add to the embeddings. The backward pass leaves the directions for next time."""
        lengths, rows = attention_mask.sum(1).tolist(), input_ids.cpu().numpy()
        keys = [hashlib.sha256(row[:length]).hexdigest() for row, length in zip(rows, lengths, strict=True)]
        directions = torch.zeros(*input_ids.shape, embeddings.embedding_dim, dtype=torch.bfloat16)
        for row, key, length in zip(directions, keys, lengths, strict=True):
            row[:length] = self.directions.get(key, 0)
        with torch.no_grad():
            scale = self.size * embeddings.weight[input_ids[attention_mask == 1]].norm(dim=1).mean()
        nudges = (scale * directions.to(input_ids.device).float()).requires_grad_()
        nudges.register_hook(lambda gradients: self._remember(keys, lengths, gradients))
        return nudges

    def _remember(self, keys: list[str], lengths: list[int], gradients: Tensor) -> None:
        directions = (gradients / gradients.norm(dim=(1, 2), keepdim=True)).nan_to_num(0, 0, 0).bfloat16().cpu()
        for key, length, row in zip(keys, lengths, directions, strict=True):
            if key in self.directions:
                self.directions[key].copy_(row[:length])
            elif self.held + row[:length].numel() <= MAX_VALUES:
                self.directions[key] = row[:length].clone()
                self.held += row[:length].numel()

    def load(self, checkpoint: str | Path | None) -> None:
        """Start from a checkpoint's directions, or from none."""
        saved = load_file(path) if checkpoint and (path := Path(checkpoint, self.file_name)).exists() else {}
        self.directions = {key: value.clone() for key, value in saved.items()}
        self.held = sum(value.numel() for value in self.directions.values())

    def save(self, checkpoint: str | Path) -> None:
        with atomic_path(Path(checkpoint, self.file_name), overwrite=True) as staged:
            save_file(self.directions, staged)
