"""PyTorch with a fused optimizer and denormals flushed. Modes: eager, compile."""

import itertools

import torch
from torch import nn

from peers.harness import Rows, Train, samples, serve
from workloads import Workload


def make_model(workload: Workload) -> nn.Sequential:
    model = nn.Sequential(nn.Linear(workload.widths[0], workload.widths[1]))
    for inputs, outputs in itertools.pairwise(workload.widths[1:]):
        model.append(nn.ReLU(inplace=True))
        if workload.dropout:
            model.append(nn.Dropout(workload.dropout))
        model.append(nn.Linear(inputs, outputs))
    return model


def make_optimizer(workload: Workload, model: nn.Module) -> torch.optim.Optimizer:
    if workload.optimizer == "sgd":
        return torch.optim.SGD(model.parameters(), workload.lr, workload.momentum, fused=True)
    return torch.optim.Adam(model.parameters(), workload.lr, fused=True)


def prepare(workload: Workload, mode: str) -> Train:
    inputs, labels = map(torch.from_numpy, samples(workload))
    model = make_model(workload)
    optimizer = make_optimizer(workload, model)
    parameters = list(model.parameters())

    def batch_loss(batch: torch.Tensor) -> torch.Tensor:
        return nn.functional.cross_entropy(model(inputs.index_select(0, batch)), labels.index_select(0, batch))

    # Left with earlier workloads' graphs, the compiler would reach its limit on recompiling and run eagerly.
    torch.compiler.reset()
    forward = torch.compile(batch_loss, dynamic=False, fullgraph=True) if mode == "compile" else batch_loss

    def train(rows: Rows) -> float:
        for batch in torch.from_numpy(rows):
            for parameter in parameters:  # zero_grad() without its profiler hooks
                parameter.grad = None
            loss = forward(batch)
            torch.autograd.backward(loss)
            optimizer.step()
        return float(loss.item())

    return train


if __name__ == "__main__":
    torch.set_flush_denormal(True)  # before the first op, so that the worker threads inherit it
    serve(f"PyTorch {torch.__version__}", prepare)
