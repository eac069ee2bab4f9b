"""PyTorch with a fused optimizer, denormals flushed, and cuDNN choosing its algorithms by timing them.

Modes: eager, compile, and on a GPU each of them captured in a CUDA graph: graph, compiled_graph. For inference also
frozen (TorchScript, with batch norm folded into the convolutions) and aot (compiled to a library by AOTInductor).

Images and filters are channels-last unless the mode ends in _nchw. The compiler may still change their layout unless
it ends in _forced_nchw.
"""

import functools
import tempfile
import warnings
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import nn

from peers.data import Rows, requests, samples
from peers.harness import Infer, Train, in_turn, serve, steps_per_call
from peers.torch_model import make_model
from workloads import Workload

# It starts its work, and does not wait for the result.
Function = Callable[[torch.Tensor], torch.Tensor]


@dataclass(frozen=True)
class Mode:
    name: str  # without the layout
    channels_last: bool
    keeps_layout: bool

    @staticmethod
    def parse(text: str, workload: Workload) -> "Mode":
        channels_last = workload.is_convolutional and not text.endswith("_nchw")
        return Mode(text.removesuffix("_nchw").removesuffix("_forced"), channels_last, text.endswith("_forced_nchw"))

    @property
    def is_compiled(self) -> bool:
        return self.name in ("compile", "compiled_graph")

    @property
    def is_captured(self) -> bool:
        return self.name in ("graph", "compiled_graph")

    def as_nchw(self, images: torch.Tensor) -> torch.Tensor:
        """A view in the order of dimensions that the layers take, whatever the order in memory."""
        return images.permute(0, 3, 1, 2) if self.channels_last else images


class Captured:
    """A Function as replays of a CUDA graph, so that Python and the launches cost next to nothing."""

    def __init__(self, function: Function, example: torch.Tensor) -> None:
        self._function = function  # It owns the model and the data, of which the graph has only the addresses.
        self._input = example.clone()

        # The optimizer's state, compiled code, cuDNN's choices and cuBLAS's workspace must exist before the capture.
        stream = torch.cuda.Stream()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            for _ in range(2):
                function(self._input)
        torch.cuda.current_stream().wait_stream(stream)

        self._graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(self._graph, stream=stream):
            self._output = function(self._input)

    def __call__(self, argument: torch.Tensor) -> torch.Tensor:
        self._input.copy_(argument)
        self._graph.replay()
        return self._output


def configure_gpu(workload: Workload) -> None:
    if workload.device != "cpu":
        torch.set_float32_matmul_precision("high" if workload.tf32 else "highest")
        torch.backends.cudnn.allow_tf32 = workload.tf32
        torch.backends.cudnn.benchmark = True
        torch.backends.cudnn.deterministic = workload.deterministic


def compiled(function: Function, workload: Workload, mode: Mode) -> Function:
    from torch._inductor import config  # Here, so that the compiler takes none of an eager run's memory.

    # Left with earlier workloads' graphs, the compiler would reach its limit on recompiling and run eagerly.
    torch.compiler.reset()
    config.layout_optimization = not mode.keeps_layout
    config.freezing = workload.inference  # Weights become constants, to be folded and packed once.
    result: Function = torch.compile(function, dynamic=False, fullgraph=True)
    return result


def frozen(model: nn.Module, example: torch.Tensor) -> Function:
    from torch.jit import _freeze, _trace  # TorchScript is deprecated, but on small networks as fast as anything.

    warnings.filterwarnings("ignore", r"`torch\.jit\.", FutureWarning)
    result: Function = _freeze.freeze(_trace.trace(model, example))
    return result


def compiled_ahead(model: nn.Module, example: torch.Tensor) -> Function:
    from torch._inductor import aoti_compile_and_package, aoti_load_package

    with torch.no_grad(), tempfile.TemporaryDirectory() as folder:
        program = torch.export.export(model, (example,))
        path = aoti_compile_and_package(
            program, package_path=f"{folder}/model.pt2", inductor_configs={"freezing": True}
        )
        run = aoti_load_package(path).loader.boxed_run  # The package's own call spends longer on its arguments.
    return lambda batch: run([batch])[0]


def make_optimizer(workload: Workload, model: nn.Module, *, capturable: bool) -> torch.optim.Optimizer:
    if workload.optimizer == "sgd":
        return torch.optim.SGD(
            model.parameters(), workload.lr, workload.momentum, weight_decay=workload.weight_decay, fused=True
        )
    return torch.optim.Adam(model.parameters(), workload.lr, fused=True, capturable=capturable)


def prepare_training(workload: Workload, mode_name: str) -> tuple[Train, int]:
    mode = Mode.parse(mode_name, workload)
    configure_gpu(workload)
    to_device = functools.partial(torch.as_tensor, device=workload.device)
    inputs, labels = map(to_device, samples(workload, channels_last=mode.channels_last))
    model = make_model(workload, channels_last=mode.channels_last)
    optimizer = make_optimizer(workload, model, capturable=mode.is_captured)
    parameters = list(model.parameters())

    def batch_loss(batch: torch.Tensor) -> torch.Tensor:
        outputs = model(mode.as_nchw(inputs.index_select(0, batch)))
        return nn.functional.cross_entropy(outputs, labels.index_select(0, batch))

    forward = compiled(batch_loss, workload, mode) if mode.is_compiled else batch_loss

    def run_steps(rows: torch.Tensor) -> torch.Tensor:
        for batch in rows:
            for parameter in parameters:  # zero_grad() without its profiler hooks
                parameter.grad = None
            loss = forward(batch)
            torch.autograd.backward(loss)
            optimizer.step()
        return loss.detach()

    steps = steps_per_call(workload)
    run: Function = run_steps
    if mode.is_captured:
        # Different samples, since steps on copies of one could send the weights far off.
        first_rows = torch.arange(steps * workload.batch, dtype=torch.int32, device=workload.device) % len(labels)
        run = Captured(run_steps, first_rows.view(steps, workload.batch))

    def train(rows: Rows) -> float:
        for rows_of_call in to_device(rows).split(steps):
            loss = run(rows_of_call)
        return float(loss.item())

    return train, len(labels)


def prepare_inference(workload: Workload, mode_name: str) -> Infer:
    mode = Mode.parse(mode_name, workload)
    configure_gpu(workload)
    batches = [
        mode.as_nchw(torch.tensor(batch, device=workload.device))
        for batch in requests(workload, channels_last=mode.channels_last)
    ]
    call = make_model(workload, channels_last=mode.channels_last)
    if mode.name == "frozen":
        call = frozen(call, batches[0])
    if mode.name == "aot":
        call = compiled_ahead(call, batches[0])
    if mode.is_compiled:
        call = compiled(call, workload, mode)
    # What runs in a graph has no overhead left for inference_mode to save.
    without_gradients = torch.no_grad if mode.is_captured else torch.inference_mode
    if mode.is_captured:
        with without_gradients():
            call = Captured(call, batches[0])

    def infer(calls: int) -> float:
        with without_gradients():
            for batch in in_turn(batches, calls):
                result = call(batch).cpu()
            return float(result.mean())

    return infer


if __name__ == "__main__":
    torch.set_flush_denormal(True)  # before the first op, so that the worker threads inherit it
    serve(f"PyTorch {torch.__version__}", prepare_training, prepare_inference, has_gpu=torch.cuda.is_available())
