// Chooses how each product is computed, from its shapes and layouts alone.
#include <algorithm>
#include <utility>

#include "cpu/instruction_set.hpp"
#include "cpu/kernels/kernels.hpp"
#include "cpu/kernels/panel_product.hpp"
#include "cpu/kernels/plain_product.hpp"

namespace hayate::cpu {
namespace {

constexpr double multiplications_per_cycle = 32;

// oneDNN's larger register tile repays its packing from about here. It can neither skip zeros nor fuse.
constexpr Index large_side = 512;

double multiplications(const MatrixView& a, const MatrixView& b) {
  return static_cast<double>(a.rows()) * static_cast<double>(a.columns()) *
         static_cast<double>(round_up(b.columns(), strip));
}

ProductShape shape_of(const MatrixView& a, const MatrixView& b) {
  return {a.rows(), b.columns(), a.columns(), a.transposed, b.transposed};
}

bool is_plain(const planner::Product& product, const MatrixView& a, const MatrixView& b) {
  if (product.a.dtype == float64) return true;
  const auto* result = std::get_if<planner::Operand>(&product.sink);
  if (result == nullptr || planner::is_in_panels(result->layout) || a.in_panels || b.in_panels) return false;
  return shape_of(a, b).is_rows_by_vector() || std::min({a.rows(), a.columns(), b.columns()}) >= large_side;
}

void add_plain_product(const planner::Product& product, const MatrixView& a, const MatrixView& b, TaskBuilder& tasks) {
  const ProductShape shape = shape_of(a, b);
  const StorageId left = a.storage;
  const StorageId right = b.storage;
  const StorageId out = std::get<planner::Operand>(product.sink).storage;
  if (product.a.dtype == float64 || shape.is_rows_by_vector()) {
    const double cycles = multiplications(a, b) / multiplications_per_cycle * 2;
    planner::with_real_type(product.a.dtype, [&]<class T>(T) {
      tasks.add(tasks.parts_for({cycles, shape.rows}), [=](const Frame& frame, Part part) {
        plain_product(shape, frame.at<T>(left), frame.at<T>(right), frame.at<T>(out), part.of(shape.rows));
      });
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
    return update->parameter.layout == planner::weight_row_panels;
  }
  const auto* result = std::get_if<planner::Operand>(&product.sink);
  return result != nullptr && planner::is_in_panels(result->layout) ? result->layout == planner::weight_row_panels
                                                                    : b.columns() == 1;
}

// Taking out zeros costs a few cycles for each vector of A, and saves in proportion to B's width.
bool is_worth_compressing(const MatrixView& a, const MatrixView& b) {
  return b.columns() >= panel_width * 3 / 4 && a.columns() >= strip;
}

Index most_depth(const MatrixView& a, const MatrixView& b) {
  if (a.in_panels && !a.transposed && !is_worth_compressing(a, b)) return panel_width;  // so it is read where it lies
  // Processors with AVX-512 mostly have 48 KB of L1, and the others 32.
  return instruction_set() == InstructionSet::avx512 ? max_depth : max_depth - strip;
}

double cycles_per_result(const PanelProduct& job) {
  if (const auto* chain = std::get_if<ChainProgram>(&job.sink)) return chain->cycles_per_element();
  return std::holds_alternative<planner::Update>(job.sink) ? 1 : 0.25;
}

// Whether the threads that made A's columns should keep them. That holds if the sums that they would then exchange are
// much smaller than what they would otherwise fetch from each other: A for a narrow product, or the weights for the
// gradient of a layer's input.
bool splits_inner_dimension(const PanelProduct& job, int parts) {
  const auto& [a, b, pieces, compressed, sink] = job;
  const bool is_like_weight =
      std::holds_alternative<planner::Update>(sink) || std::holds_alternative<ResultInPanels>(sink);
  if (parts == 1 || a.transposed || is_like_weight || pieces.blocks() < parts) return false;
  if (compressed == planner::no_storage)
    return b.columns() <= panel_width && Index{2} * parts * b.columns() <= a.columns();
  const bool divides_evenly = pieces.blocks() % parts == 0 || pieces.blocks() >= Index{8} * parts;
  return b.is_weight && b.transposed && divides_evenly && Index{4} * parts * a.rows() <= a.columns();
}

void add_panel_product(const planner::Product& product, const MatrixView& a, const MatrixView& b, TaskBuilder& tasks) {
  PanelProduct job{a, b, Pieces(a.rows(), a.columns(), most_depth(a, b)), planner::no_storage, {}};
  const auto* update = std::get_if<planner::Update>(&product.sink);
  if (update != nullptr) {
    job.sink = *update;
  } else if (const auto* chain = std::get_if<planner::Chain>(&product.sink)) {
    job.sink.emplace<ChainProgram>(*chain);
  } else if (const auto& out = std::get<planner::Operand>(product.sink); planner::is_in_panels(out.layout)) {
    job.sink = ResultInPanels{out.storage};
  } else {
    job.sink = out.storage;
  }
  const Panels result(a.rows(), b.columns());
  if (result.floats() == 0 && update == nullptr) return;

  const bool compresses = result.floats() > 0 && is_worth_compressing(a, b);
  if (compresses) job.compressed = add_compression(a, job.pieces, tasks);
  if (const int parts = tasks.column_parts(a.storage); splits_inner_dimension(job, parts)) {
    return add_split_product(job, parts, tasks);
  }

  const double cycles = multiplications(a, b) / multiplications_per_cycle + static_cast<double>(b.lines.floats()) / 8 +
                        cycles_per_result(job) * static_cast<double>(result.floats());
  const Work work{cycles, result.count() * result.strips(), tasks.most_column_parts()};
  const StorageId left = compresses ? job.compressed : a.storage;
  Task& task = tasks.add(work, body_of(std::move(job)));
  if (compresses) task.reads.push_back(left);
  if (update != nullptr) task.fault = FaultRole::obeys;
  const bool is_split_by_columns = result.count() >= task.parts;
  task.read_by_all = is_split_by_columns ? left : b.storage;
  if (is_split_by_columns) tasks.note_split_by_columns(task);
}

}  // namespace

void add_tasks(const planner::Product& product, TaskBuilder& tasks) {
  const MatrixView a(product.a, product.transpose_a);
  const MatrixView b(product.b, product.transpose_b);
  if (is_plain(product, a, b)) {
    add_plain_product(product, a, b, tasks);
  } else if (is_computed_transposed(product, b)) {
    add_panel_product(product, b.flipped(), a.flipped(), tasks);
  } else {
    add_panel_product(product, a, b, tasks);
  }
}

}  // namespace hayate::cpu
