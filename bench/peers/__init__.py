"""PyTorch, JAX and Keras on Hayate's workloads, each set up for speed.

From bench/, in the peer's environment: `python -m peers.torch_peer`. A peer prints
`{"version": ..., "has_gpu": ...}`, then answers each line `{"mode": ..., "workload": {...}}` of its input with
`{"step_ms": ..., "loss": ...}`.
"""
