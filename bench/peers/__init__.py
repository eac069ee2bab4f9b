"""PyTorch, JAX and Keras on Hayate's workloads, each set up for speed.

From bench/, in the peer's environment: `python -m peers.torch_peer`. A peer prints
`{"version": ..., "has_gpu": ...}`, then answers each line `MODE WORKLOAD` of its input, where the workload is JSON,
with `{"step_ms": ..., "loss": ..., "peak_memory_mb": ...}`. For inference, `mean_output` takes the place of `loss`.
"""
