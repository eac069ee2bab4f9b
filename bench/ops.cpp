// Rows for each timed case of the tests' op table, forward and backward. On the CPU, a call is recorded, looked up, run
// and waited for.
#include <benchmark/benchmark.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "ops/table/table.hpp"
#include "rows.hpp"

namespace bench {
namespace {

using hayate::Device;
using hayate::Tensor;
using hayate::test::Case;
using hayate::test::Op;
using hayate::test::Work;

std::int64_t bytes_of(const Tensor& x) { return x.numel() * static_cast<std::int64_t>(size_of(x.dtype())); }

/// Backward, each input that gets a gradient costs about what the forward call does.
void report_rate(benchmark::State& state, Work work, const std::vector<Tensor>& inputs, const Tensor& result,
                 bool is_backward) {
  if (work == Work::product || work == Work::convolution) {
    const std::int64_t terms = work == Work::product ? inputs[0].size(-1) : inputs[1].shape().product(1, 4);
    // Not a counter of its own: the CSV reporter aborts on one that only some rows have.
    state.SetItemsProcessed(state.iterations() * (is_backward ? 4 : 2) * result.numel() * terms);
    state.SetLabel("items are FLOP");
    return;
  }
  std::int64_t bytes = bytes_of(result) * (work == Work::copy && !is_backward ? 2 : 1);
  for (const Tensor& input : inputs) bytes += work == Work::stream || is_backward ? bytes_of(input) : 0;
  state.SetBytesProcessed(state.iterations() * bytes);
}

/// Between events on the GPU. The launches queue up behind a product meanwhile, so the time to make them is left out.
double seconds_on_device(const std::function<void()>& call, const Tensor& square) {
  const Tensor delay = matmul(square, square);
  hayate::flush();
  const hayate::Profiler profiler;
  call();
  hayate::synchronize();
  double seconds = 0;
  for (const hayate::PlanProfile& plan : profiler.plans()) {
    for (const hayate::KernelProfile& kernel : plan.kernels) seconds += kernel.seconds;
  }
  return seconds;
}

void time_calls(benchmark::State& state, Device device, const std::function<void()>& call) {
  const Tensor square = device.is_cpu() ? Tensor{} : hayate::ones({2048, 2048}, {.device = device});
  call();
  hayate::synchronize();
  for ([[maybe_unused]] const auto iteration : state) {
    if (device.is_cpu()) {
      call();
      hayate::synchronize();
    } else {
      state.SetIterationTime(seconds_on_device(call, square));
    }
  }
}

void time_forward(benchmark::State& state, const Op& op, const Case& timed, Device device) {
  const std::vector<Tensor> inputs = make_tensors(timed, device);
  Tensor result;
  time_calls(state, device, [&] { result = op(inputs); });
  report_rate(state, op.work, inputs, result, false);
}

std::vector<Tensor> leaves_of(const Case& timed, Device device) {
  std::vector<Tensor> inputs = make_tensors(timed, device);
  for (Tensor& input : inputs) input.set_requires_grad(is_floating(input.dtype()));
  return inputs;
}

void time_backward(benchmark::State& state, const Op& op, const Case& timed, Device device) {
  std::vector<Tensor> inputs = leaves_of(timed, device);
  const Tensor result = op(inputs);
  const Tensor gradient = hayate::test::make_tensor({result.shape(), result.dtype()}, 3, device);
  hayate::synchronize();
  time_calls(state, device, [&] {
    for (Tensor& input : inputs) input.zero_grad();
    result.backward(gradient, {.retain_graph = true});
  });
  report_rate(state, op.work, inputs, result, true);
}

template <class Timer>
void add_row(std::string_view name, Timer timer, const Op& op, const Case& timed, Device device) {
  const std::string row = fmt::format("{}/{}/{}", name, row_name(device), shapes_of(timed));
  auto* added = benchmark::RegisterBenchmark(row.c_str(), timer, op, timed, device)->Unit(benchmark::kMicrosecond);
  // The delay would make a GPU's short rows take minutes to add up to the usual time.
  device.is_cpu() ? added->UseRealTime() : added->UseManualTime()->Iterations(100);
}

}  // namespace

void register_ops(Device device) {
  for (const auto& family : hayate::test::op_table()) {
    for (const Op& op : family.ops) {
      const bool has_gradient = !op.timed.empty() && op(leaves_of(op.timed.front(), {})).requires_grad();
      for (const Case& timed : op.timed) {
        add_row(op.name, time_forward, op, timed, device);
        if (has_gradient) add_row(fmt::format("{}_backward", op.name), time_backward, op, timed, device);
      }
    }
  }
}

}  // namespace bench
