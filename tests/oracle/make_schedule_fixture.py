"""Records the rates and momenta of PyTorch's schedules. ../nn/schedule.cpp repeats them in Hayate.

usage: python make_schedule_fixture.py
"""

from collections.abc import Callable

import torch
from torch.optim import SGD, lr_scheduler

import fixture

STEPS = 20
Schedule = Callable[[SGD], lr_scheduler.LRScheduler]


def warmed_up(schedule: Schedule, steps: int, start_factor: float) -> Schedule:
    return lambda sgd: lr_scheduler.SequentialLR(
        sgd, [lr_scheduler.LinearLR(sgd, start_factor, total_iters=steps), schedule(sgd)], [steps]
    )


SCHEDULES: dict[str, Schedule] = {
    "lambda": lambda sgd: lr_scheduler.LambdaLR(sgd, lambda steps: 1 / (1 + steps)),
    "step": lambda sgd: lr_scheduler.StepLR(sgd, 7),
    "exponential": lambda sgd: lr_scheduler.ExponentialLR(sgd, 0.9),
    "cosine": lambda sgd: lr_scheduler.CosineAnnealingLR(sgd, 12, 0.01),
    "linear": lr_scheduler.LinearLR,
    "linear down": lambda sgd: lr_scheduler.LinearLR(sgd, 1, 0.1, 15),
    "step after warm-up": warmed_up(lambda sgd: lr_scheduler.StepLR(sgd, 5, 0.5), 3, 1 / 3),
    "exponential after warm-up": warmed_up(lambda sgd: lr_scheduler.ExponentialLR(sgd, 0.9), 1, 0.5),
    "cosine after warm-up": warmed_up(lambda sgd: lr_scheduler.CosineAnnealingLR(sgd, 15), 4, 0.1),
    "one cycle": lambda sgd: lr_scheduler.OneCycleLR(sgd, 0.4, STEPS),
    "one cycle of lines": lambda sgd: lr_scheduler.OneCycleLR(
        sgd,
        0.4,
        STEPS,
        pct_start=0.42,
        anneal_strategy="linear",
        base_momentum=0.5,
        max_momentum=0.8,
        div_factor=10,
        final_div_factor=5,
    ),
    "one cycle down only": lambda sgd: lr_scheduler.OneCycleLR(sgd, 0.4, STEPS, pct_start=0.0, cycle_momentum=False),
}


def references(schedule: Schedule) -> dict[str, fixture.Reference]:
    sgd = SGD([torch.zeros(1, requires_grad=True)], lr=0.2, momentum=0.9)
    scheduler = schedule(sgd)
    settings: dict[str, list[float]] = {"lr": [], "momentum": []}
    for _ in range(STEPS):
        for name, values in settings.items():
            values.append(sgd.param_groups[0][name])
        sgd.step()
        scheduler.step()
    tensors = {name: torch.tensor(values, dtype=torch.float64) for name, values in settings.items()}
    return {name: fixture.reference(each, each, limit=STEPS, digits=13) for name, each in tensors.items()}


if __name__ == "__main__":
    fixture.write("schedules", {name: references(schedule) for name, schedule in SCHEDULES.items()})
