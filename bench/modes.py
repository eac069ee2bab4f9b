"""The modes that each peer is tried in. Each peer's own file says what they mean."""

from workloads import Workload

_KERAS = ["fit", "batched", "xla"]
# By device, job and peer. A GPU's likeliest winners come first, in case time runs out. On the CPU `eager` does, since
# memory is taken from a process's first run.
_MODES = {
    "cpu": {
        "perceptron": {"torch": ["eager", "compile"], "jax": ["jit", "scan"], "keras": _KERAS},
        # XLA's convolutions on a CPU are many times slower inside a scan.
        "convolutional": {"torch": ["eager", "eager_nchw", "compile"], "jax": ["jit"], "keras": _KERAS},
        "inference": {
            "torch": ["eager", "eager_nchw", "frozen", "frozen_nchw", "aot"],
            "jax": ["jit"],
            "keras": ["function", "xla"],
        },
    },
    "cuda": {
        "perceptron": {"torch": ["compiled_graph", "graph", "compile", "eager"], "jax": ["unrolled", "scan"]},
        "convolutional": {
            "torch": [
                *("compiled_graph_nchw", "graph_nchw", "compiled_graph_forced_nchw", "compiled_graph", "graph"),
                *("compile_nchw", "compile", "eager_nchw", "eager"),
            ],
            "jax": ["scan", "unrolled"],
        },
        "inference": {
            "torch": ["compiled_graph_nchw", "graph_nchw", "compiled_graph", "graph", "eager_nchw", "eager"],
            "jax": ["jit"],
        },
    },
}
DEVICES = list(_MODES)
EVERY_MODE = sorted(
    {mode for jobs in _MODES.values() for job in jobs.values() for modes in job.values() for mode in modes}
)


def modes_of(peer: str, workload: Workload) -> list[str]:
    job = "inference" if workload.inference else "convolutional" if workload.is_convolutional else "perceptron"
    return _MODES[workload.device][job].get(peer, [])
