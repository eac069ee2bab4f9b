// A row for each timed case of the tests' op table. A call is recorded, looked up, run and waited for.
#include <benchmark/benchmark.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdint>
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

/// As in `32x784,128x784,128`. A shape that repeats the one before it is left out.
std::string shapes_of(const Case& inputs) {
  std::vector<std::string> shapes;
  for (const auto& input : inputs) {
    const std::string shape = fmt::format("{}", fmt::join(input.shape, "x"));
    if (shapes.empty() || shapes.back() != shape) shapes.push_back(shape);
  }
  return fmt::format("{}", fmt::join(shapes, ","));
}

std::int64_t bytes_of(const Tensor& x) { return x.numel() * static_cast<std::int64_t>(size_of(x.dtype())); }

void report_rate(benchmark::State& state, Work work, const std::vector<Tensor>& inputs, const Tensor& result) {
  if (work == Work::product || work == Work::convolution) {
    const std::int64_t terms = work == Work::product ? inputs[0].size(-1) : inputs[1].shape().product(1, 4);
    // Not a counter of its own: the CSV reporter aborts on one that only some rows have.
    state.SetItemsProcessed(state.iterations() * 2 * result.numel() * terms);
    state.SetLabel("items are FLOP");
    return;
  }
  std::int64_t bytes = bytes_of(result) * (work == Work::copy ? 2 : 1);
  for (const Tensor& input : inputs) bytes += work == Work::stream ? bytes_of(input) : 0;
  state.SetBytesProcessed(state.iterations() * bytes);
}

void time_op(benchmark::State& state, const Op& op, const Case& timed, Device device) {
  const std::vector<Tensor> inputs = make_tensors(timed, device);
  Tensor result = op(inputs);
  hayate::synchronize();
  for ([[maybe_unused]] const auto iteration : state) {
    result = op(inputs);
    hayate::synchronize();
  }
  report_rate(state, op.work, inputs, result);
}

}  // namespace

void register_ops(Device device) {
  for (const auto& family : hayate::test::op_table()) {
    for (const Op& op : family.ops) {
      for (const Case& timed : op.timed) {
        const std::string name = fmt::format("{}/{}/{}", op.name, row_name(device), shapes_of(timed));
        benchmark::RegisterBenchmark(name.c_str(), time_op, op, timed, device)
            ->UseRealTime()
            ->Unit(benchmark::kMicrosecond);
      }
    }
  }
}

}  // namespace bench
