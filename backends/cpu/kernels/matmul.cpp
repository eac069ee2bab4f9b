// Chooses how each product is computed, from its shapes and layouts alone.
#include <algorithm>
#include <utility>

#include "cpu/instruction_set.hpp"
#include "cpu/kernels/kernels.hpp"
#include "cpu/kernels/library_product.hpp"
#include "cpu/kernels/panel_product.hpp"

namespace hayate::cpu {
namespace {

constexpr double multiplications_per_cycle = 32;

// oneDNN's larger register tile repays its packing from about here. It can neither skip zeros nor fuse.
constexpr Index large_side = 512;

double multiplications(const MatrixView& a, const MatrixView& b) {
  return static_cast<double>(a.rows()) * static_cast<double>(a.columns()) *
         static_cast<double>(round_up(b.columns(), strip));
}

bool is_for_library(const planner::Product& product, const MatrixView& a, const MatrixView& b) {
  if (product.a.dtype == float64) return true;
  return std::holds_alternative<planner::Operand>(product.sink) && !a.in_panels && !b.in_panels &&
         std::min({a.rows(), a.columns(), b.columns()}) >= large_side;
}

void add_library_product(const planner::Product& product, const MatrixView& a, const MatrixView& b,
                         TaskBuilder& tasks) {
  const ProductShape shape{a.rows(), b.columns(), a.columns(), a.transposed, b.transposed};
  const StorageId left = a.storage;
  const StorageId right = b.storage;
  const StorageId out = std::get<planner::Operand>(product.sink).storage;
  if (product.a.dtype == float64) {
    tasks.add(tasks.parts_for(multiplications(a, b) / 4, shape.rows), [=](const Frame& frame, Part part) {
      eigen_product(shape, frame.at<double>(left), frame.at<double>(right), frame.at<double>(out), part.of(shape.rows));
    });
  } else {
    tasks
        .add(1,
             [=, threads = tasks.threads()](const Frame& frame, Part) {
               onednn_product(shape, frame.at<float>(left), frame.at<float>(right), frame.at<float>(out), threads);
             })
        .starts_threads = true;
  }
}

// The result's columns are the kernel's vectors, so it computes the transpose where that is what should be stored.
bool is_computed_transposed(const planner::Product& product, const MatrixView& b) {
  if (const auto* update = std::get_if<planner::Update>(&product.sink)) {
    return update->parameter.layout == planner::panels_of_rows;
  }
  return b.columns() == 1;
}

// Taking out zeros costs a few cycles for each vector of A, and saves in proportion to B's width.
bool is_worth_compressing(const MatrixView& a, const MatrixView& b) {
  return b.columns() >= panel_width * 3 / 4 && a.columns() >= strip;
}

// Processors with AVX-512 mostly have 48 KB of L1, and the others 32.
Index most_depth() { return instruction_set() == InstructionSet::avx512 ? max_depth : max_depth - strip; }

void add_panel_product(const planner::Product& product, const MatrixView& a, const MatrixView& b, TaskBuilder& tasks) {
  PanelProduct job{a, b, Pieces(a.rows(), a.columns(), most_depth()), planner::no_storage, {}};
  const Panels result(a.rows(), b.columns());
  double cycles_per_result = 1;
  if (const auto* output = std::get_if<planner::Operand>(&product.sink)) {
    job.sink = output->storage;
    cycles_per_result = 0.25;
  } else if (const auto* chain = std::get_if<planner::Chain>(&product.sink)) {
    cycles_per_result = job.sink.emplace<ChainProgram>(*chain).cycles_per_element();
  } else {
    job.sink = std::get<planner::Update>(product.sink);
  }
  if (a.rows() > 0 && is_worth_compressing(a, b)) job.compressed = add_compression(a, job.pieces, tasks);

  const StorageId compressed = job.compressed;
  const double cycles = multiplications(a, b) / multiplications_per_cycle + static_cast<double>(b.lines.floats()) / 8 +
                        cycles_per_result * static_cast<double>(result.floats());
  Task& task = tasks.add(
      tasks.parts_for(cycles, result.count() * result.strips()),
      [job = std::move(job), run = panel_product_kernel()](const Frame& frame, Part part) { run(job, frame, part); });
  if (compressed != planner::no_storage) task.reads.push_back(compressed);
  if (std::holds_alternative<planner::Update>(product.sink)) task.fault = Task::Fault::obeys;
}

}  // namespace

void add_tasks(const planner::Product& product, TaskBuilder& tasks) {
  const MatrixView a(product.a, product.transpose_a);
  const MatrixView b(product.b, product.transpose_b);
  if (is_for_library(product, a, b)) {
    add_library_product(product, a, b, tasks);
  } else if (is_computed_transposed(product, b)) {
    add_panel_product(product, b.flipped(), a.flipped(), tasks);
  } else {
    add_panel_product(product, a, b, tasks);
  }
}

}  // namespace hayate::cpu
