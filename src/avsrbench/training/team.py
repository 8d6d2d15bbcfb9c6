"""The processes that share each batch of a training. Most trainings have one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from torch import Tensor, distributed, nn

from avsrbench.training.task import Batch, Task

Item = TypeVar("Item")


@dataclass(frozen=True)
class Team:
    rank: int = 0  # the first process alone writes files
    size: int = 1

    def part(self, items: Sequence[Item]) -> Sequence[Item]:
        return items[self.rank :: self.size]

    def gathered(self, item: Item) -> list[Item]:
        """What each process passed, in the order of their ranks."""
        items = [item] * self.size
        if self.size > 1:
            distributed.all_gather_object(items, item)
        return items

    def averaging(self, task: Task) -> Callable[[Batch, str], dict[str, Tensor]]:
        """`task.losses`, whose gradients are averaged over the team. It holds while the same weights are frozen."""
        if self.size == 1:
            return task.losses
        return nn.parallel.DistributedDataParallel(_Losses(task), find_unused_parameters=True)

    def agree_on_buffers(self, network: nn.Module) -> None:
        """On a CPU, each process has updated the batch norms' statistics from its own clips."""
        if self.size > 1:
            for buffer in network.buffers():
                distributed.broadcast(shared := buffer.contiguous(), src=0)
                buffer.copy_(shared)


class _Losses(nn.Module):
    def __init__(self, task: Task) -> None:
        super().__init__()
        self.task, self.network = task, task.network

    def forward(self, batch: Batch, stage: str) -> dict[str, Any]:
        # The wrapper waits for the gradient of every weight on which any output depends.
        losses = self.task.losses(batch, stage)
        return {name: value if name == "loss" else value.detach() for name, value in losses.items()}
