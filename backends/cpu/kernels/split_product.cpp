// A product shared out along its inner dimension, so that each thread keeps to the columns of A and the weights that
// it already holds, and only sums pass between cores.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>

#include "cpu/kernels/panel_product.hpp"

namespace hayate::cpu {
namespace {

class SumOfParts {
 public:
  SumOfParts(const PanelProduct& job, PartialSums partial, int parts)
      : panels_(job.a.rows(), job.b.columns()), sink_(job.sink), partial_(partial), parts_(parts) {}

  void operator()(const Frame& frame, Part part) const {
    std::optional<ChainRunner> runner;
    if (const auto* chain = std::get_if<ChainProgram>(&sink_)) runner.emplace(*chain, frame);
    std::array<Tile, 2> tiles;
    panels_.for_each_piece(part, Direction::forwards, [&](Index panel, Range share) {
      const Range columns = panels_.columns(panel);
      const Index width = panels_.width(panel);
      for (Index row = share.begin; row < share.end; row += strip) {
        const Range rows{row, std::min(row + strip, share.end)};
        const float* sums =
            add_up(frame.at<float>(partial_.storage) + panels_.offset(panel, row), rows.size() * width, tiles);
        if (runner) {
          runner->run_rows({.rows = rows, .columns = columns, .product = sums, .product_stride = width});
        } else {
          float* out = frame.at<float>(std::get<StorageId>(sink_)) + row * panels_.breadth() + columns.begin;
          move_(out, panels_.breadth(), sums, width, 1, rows.size(), columns.size());
        }
      }
    });
  }

 private:
  struct alignas(cache_line) Tile : std::array<float, strip * panel_width> {};

  const float* add_up(const float* first, Index count, std::array<Tile, 2>& tiles) const {
    const float* sums = first;
    for (int part = 1; part < parts_; ++part) {
      add_(tiles[part % 2].data(), sums, first + part * partial_.stride, nullptr, count);
      sums = tiles[part % 2].data();
    }
    return sums;
  }

  Panels panels_;
  decltype(PanelProduct::sink) sink_;
  PartialSums partial_;
  int parts_;
  ElementLoop* add_ = element_loop(Op::add, float32, float32);
  BlockMove* move_ = block_move(float32);
};

}  // namespace

void add_split_product(const PanelProduct& job, int parts, TaskBuilder& tasks) {
  const Panels result(job.a.rows(), job.b.columns());
  const PartialSums partial{tasks.scratch(parts * result.floats() * sizeof(float)), result.floats()};
  Task& multiply = tasks.add(parts, body_of({job.a, job.b, job.pieces, job.compressed, partial}));
  multiply.name = fmt::format("partial sums [{}, {}]", result.length(), result.breadth());
  multiply.writes = {partial.storage};
  if (job.compressed != planner::no_storage) multiply.reads.push_back(job.compressed);

  const Work work{static_cast<double>(result.floats()), result.count() * result.strips()};
  Task& finish = tasks.add(work, SumOfParts(job, partial, parts));
  for (const StorageId operand : {job.a.storage, job.b.storage}) {
    finish.reads.erase(std::ranges::find(finish.reads, operand));  // once only: the chain may read it too
  }
  finish.reads.push_back(partial.storage);
  if (result.count() >= finish.parts) tasks.note_split_by_columns(finish);
}

}  // namespace hayate::cpu
