"""A training loss for the pointer model's encoder, on the pairs of a window's entities."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from .modeling_base import DistanceEmbedding, in_chunks, link_targets, pad_by_window, take
from .pointer_grammar import END, Language
from .processing_base import IGNORE

SIZE = 256


class PairLoss(nn.Module):
    """Teaches each entity's first token which relations it has.

    The decoder points at a relation's head before it has seen a tail, so the head's own state must tell.
    """

    def __init__(self, language: Language, hidden_size: int, dropout: float) -> None:
        super().__init__()
        self.language = language
        self.roles = nn.Linear(hidden_size, 4 * SIZE)
        self.distances = DistanceEmbedding(1, SIZE)
        self.dropout = nn.Dropout(dropout)
        self.classifier = nn.Linear(2 * SIZE, language.allowed.shape[2])

    def forward(self, states: Tensor, labels: Tensor) -> Tensor:
        """The summed loss for (windows, tokens, hidden) states and (windows, steps) target sequences."""
        opens, links = self.targets(labels, states.size(1))
        window, token = opens.nonzero(as_tuple=True)
        rows = pad_by_window(window, torch.arange(len(window), device=window.device), len(states), IGNORE)
        pairs = ((rows >= 0)[:, :, None] & (rows >= 0)[:, None]).nonzero()
        roles = self.roles(self.dropout(functional.layer_norm(states[opens], states.shape[-1:])))
        as_head, as_tail = (role.contiguous() for role in roles.chunk(2, 1))

        def score(chunk: Tensor) -> Tensor:
            head, tail = rows[chunk[:, :1], chunk[:, 1:]].unbind(1)
            (h_sum, h_product), (t_sum, t_product) = take(as_head, head).chunk(2, 1), take(as_tail, tail).chunk(2, 1)
            distance = self.distances((token[tail] - token[head])[:, None]).to(roles.dtype)
            joined = torch.cat([functional.gelu(h_sum + t_sum + distance), h_product * t_product], 1)
            return self.classifier(self.dropout(joined))

        logits = in_chunks(score, pairs).float() - 3  # most pairs are nothing
        targets = link_targets(links, pairs, rows.size(1), logits.size(1))
        return functional.binary_cross_entropy_with_logits(logits, targets, reduction="sum")

    def targets(self, labels: Tensor, tokens: int) -> tuple[Tensor, Tensor]:
        """Which of (windows, tokens) open an entity, and (windows, most, 3) links, whose ends count those tokens."""
        first_relation, first_position = self.language.first_relation, self.language.first_position
        opens = labels.new_zeros(len(labels), tokens, dtype=torch.bool)
        window, step = ((labels > END) & (labels < first_relation)).nonzero(as_tuple=True)
        opens[window, labels[window, step - 2] - first_position] = True
        window, step = ((labels >= first_relation) & (labels < first_position)).nonzero(as_tuple=True)
        ends = [opens.cumsum(1)[window, labels[window, step - back] - first_position] - 1 for back in (2, 1)]
        links = torch.stack([*ends, labels[window, step] - first_relation], 1)
        return opens, pad_by_window(window, links, len(labels), IGNORE)
