"""A BiLSTM over the states of units."""

import torch
from torch import Tensor, nn

from .modeling_base import take


class BiLstm(nn.Module):
    """A residual BiLSTM. Two plain LSTMs on right-padded input run far faster on a CPU than one on packed input."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.rightward = nn.LSTM(size, size // 2, batch_first=True)
        self.leftward = nn.LSTM(size, size - size // 2, batch_first=True)

    def forward(self, states: Tensor, lengths: Tensor) -> Tensor:
        windows, units, _ = states.shape
        steps = torch.arange(units, device=states.device)
        mirror = (lengths[:, None] - 1 - steps) % units + units * torch.arange(windows, device=states.device)[:, None]
        backward = self.leftward(take(states.flatten(0, 1), mirror))[0]
        return states + torch.cat([self.rightward(states)[0], take(backward.flatten(0, 1), mirror)], -1)
