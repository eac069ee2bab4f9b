"""PyTorch with a fused optimizer and denormals flushed.

Modes: eager, compile, and on a GPU each of them captured in a CUDA graph: graph, compiled_graph.
"""

import itertools
from collections.abc import Callable

import torch
from torch import nn

from peers.harness import Rows, Train, samples, serve, steps_per_call
from workloads import Workload

# Starts a step on each row of sample numbers, and returns the last one's loss without waiting for it.
RunSteps = Callable[[torch.Tensor], torch.Tensor]


def make_model(workload: Workload) -> nn.Sequential:
    model = nn.Sequential(nn.Linear(workload.widths[0], workload.widths[1]))
    for inputs, outputs in itertools.pairwise(workload.widths[1:]):
        model.append(nn.ReLU(inplace=True))
        if workload.dropout:
            model.append(nn.Dropout(workload.dropout))
        model.append(nn.Linear(inputs, outputs))
    return model


def make_optimizer(workload: Workload, model: nn.Module, *, capturable: bool) -> torch.optim.Optimizer:
    if workload.optimizer == "sgd":
        return torch.optim.SGD(model.parameters(), workload.lr, workload.momentum, fused=True)
    return torch.optim.Adam(model.parameters(), workload.lr, fused=True, capturable=capturable)


class Captured:
    """RunSteps as replays of a CUDA graph. It holds many whole steps, so Python and the launch cost next to nothing."""

    def __init__(self, run_steps: RunSteps, workload: Workload) -> None:
        self._run_steps = run_steps  # It owns the model and the data, of which the graph has only the addresses.
        self._rows = torch.zeros(steps_per_call(workload), workload.batch, dtype=torch.int32, device=workload.device)

        # The optimizer's state, compiled code and cuBLAS's workspace must all exist before the capture.
        stream = torch.cuda.Stream()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            run_steps(self._rows[:3])
        torch.cuda.current_stream().wait_stream(stream)

        self._graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(self._graph, stream=stream):
            self._loss = run_steps(self._rows)

    def __call__(self, rows: torch.Tensor) -> torch.Tensor:
        for rows_of_replay in rows.split(len(self._rows)):
            self._rows.copy_(rows_of_replay)
            self._graph.replay()
        return self._loss


def prepare(workload: Workload, mode: str) -> Train:
    is_compiled, is_captured = mode in ("compile", "compiled_graph"), mode in ("graph", "compiled_graph")
    if workload.device != "cpu":
        torch.set_float32_matmul_precision("high" if workload.tf32 else "highest")
    inputs, labels = (torch.from_numpy(array).to(workload.device) for array in samples(workload))
    model = make_model(workload).to(workload.device)
    optimizer = make_optimizer(workload, model, capturable=is_captured)
    parameters = list(model.parameters())

    def batch_loss(batch: torch.Tensor) -> torch.Tensor:
        return nn.functional.cross_entropy(model(inputs.index_select(0, batch)), labels.index_select(0, batch))

    # Left with earlier workloads' graphs, the compiler would reach its limit on recompiling and run eagerly.
    torch.compiler.reset()
    forward = torch.compile(batch_loss, dynamic=False, fullgraph=True) if is_compiled else batch_loss

    def run_steps(rows: torch.Tensor) -> torch.Tensor:
        for batch in rows:
            for parameter in parameters:  # zero_grad() without its profiler hooks
                parameter.grad = None
            loss = forward(batch)
            torch.autograd.backward(loss)
            optimizer.step()
        return loss.detach()

    run = Captured(run_steps, workload) if is_captured else run_steps

    def train(rows: Rows) -> float:
        return float(run(torch.from_numpy(rows).to(workload.device)).item())

    return train


if __name__ == "__main__":
    torch.set_flush_denormal(True)  # before the first op, so that the worker threads inherit it
    serve(f"PyTorch {torch.__version__}", prepare, has_gpu=torch.cuda.is_available())
