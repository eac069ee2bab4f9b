// One block of a panel of B stays in L1 while strips of A run over it. Sums over earlier blocks wait in a tile; the
// last block hands them to a chain, or from registers to an optimizer's rule, so that a gradient is never stored.
#include "cpu/kernels/panel_product.hpp"

#include <algorithm>
#include <cstring>

#define HWY_TARGET_INCLUDE "cpu/kernels/panel_product.cpp"
#include "cpu/kernels/per_target.hpp"

#include "cpu/kernels/block_copy-inl.hpp"
#include "cpu/kernels/micro_kernels-inl.hpp"
#include "cpu/kernels/update-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace hayate::cpu::HWY_NAMESPACE {
namespace {

// Rows that share one packing of a block.
constexpr Index tile_rows = 256;

HWY_INLINE Vector plus_earlier(Vector sum, const float* earlier, Index offset) {
  return earlier == nullptr ? sum : hn::Add(sum, load(earlier + offset));
}

struct TileSink {
  HWY_INLINE void put(Index offset, Vector sum) const { store(plus_earlier(sum, earlier, offset), tile + offset); }

  float* tile;
  const float* earlier;
};

template <class Rule>
struct UpdateSink {
  HWY_INLINE void put(Index offset, Vector sum) {
    finite.add(update_vector(rule, plus_earlier(sum, earlier, offset), targets, start + offset));
  }

  Rule rule;
  UpdateTargets<float> targets;
  Index start = 0;
  const float* earlier = nullptr;
  FiniteCheck finite{};
};

class Multiplier {
 public:
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): the scratch arrays are written before they are read
  Multiplier(const PanelProduct& job, const Frame& frame)
      : job_(job),
        panels_(job.a.rows(), job.b.columns()),
        a_(frame.at<float>(job.a.storage)),
        b_(frame.at<float>(job.b.storage)),
        compressed_(job.compressed == planner::no_storage ? nullptr : frame.at<std::byte>(job.compressed)) {}

  [[nodiscard]] const Panels& panels() const { return panels_; }

  // Calls `finish(panel, strip's rows, its sums over earlier blocks or null, room for its sums)` once the last block
  // is in place.
  template <class Finish>
  void run(Part part, Panels::Order order, Finish finish) {
    const Index last_block = job_.pieces.blocks() - 1;
    panels_.for_each_piece(part, order, [&](Index panel, Range share) HWY_ATTR {
      const Index width = panels_.width(panel);
      const Index height = last_block == 0 ? share.size() : tile_rows;
      for (Index top = share.begin; top < share.end; top += height) {
        const Index bottom = std::min(top + height, share.end);
        for (Index block = 0; block <= last_block; ++block) {
          take_block(panel, block);
          for (Index row = top; row < bottom; row += strip) {
            const Range rows{row, std::min(row + strip, bottom)};
            float* sums = last_block == 0 ? tile_ : tile_ + (row - top) * width;
            TileSink sink{sums, block == 0 ? nullptr : sums};
            if (block < last_block) {
              multiply_strip(rows, sink);
            } else {
              finish(panel, rows, sink);
            }
          }
        }
      }
    });
  }

  template <class Sink>
  void multiply_strip(Range rows, Sink& sink) {
    const Index depth = job_.pieces.depth();
    if (compressed_ != nullptr) {
      Piece& piece = job_.pieces.at(compressed_, block_number_, rows.begin);
      if (!piece.is_sparse) return multiply(DenseStrip{piece.values(), depth, 1}, rows.size(), block_, sink);
      if (is_block_finite_) {
        return multiply(SparseStrip{piece.ends.data(), piece.values(), piece.columns(depth)}, rows.size(), block_,
                        sink);
      }
    }
    multiply(strip_of_a(rows), rows.size(), block_, sink);
  }

 private:
  void take_block(Index panel, Index number) {
    const MatrixView& b = job_.b;
    const Range depth = job_.pieces.block(number);
    const Index width = panels_.width(panel);
    block_number_ = number;
    if (b.in_panels && !b.transposed) {
      block_ = {b_ + b.lines.offset(panel, depth.begin), depth.size(), width};
      const std::uint8_t* flags = b.lines.finite_flag(b_, panel, depth.begin);
      is_block_finite_ = std::all_of(flags, flags + divide_up(depth.size(), strip), [](int flag) { return flag != 0; });
    } else {
      block_ = {packed_, depth.size(), width};
      is_block_finite_ = copy_block(b, b_, depth, panels_.columns(panel), packed_, width, width);
    }
  }

  DenseStrip strip_of_a(Range rows) {
    const MatrixView& a = job_.a;
    const Range depth = job_.pieces.block(block_number_);
    if (a.in_panels) {
      copy_block(a, a_, rows, depth, unpacked_, max_depth, depth.size());
      return {unpacked_, max_depth, 1};
    }
    const Index stride = a.lines.breadth();
    if (a.transposed) return {a_ + a.offset(depth.begin, rows.begin), 1, stride};
    return {a_ + a.offset(rows.begin, depth.begin), stride, 1};
  }

  const PanelProduct& job_;
  Panels panels_;
  const float* a_;
  const float* b_;
  std::byte* compressed_;
  Block block_{};
  Index block_number_ = 0;
  bool is_block_finite_ = false;
  alignas(cache_line) float packed_[max_depth * panel_width];
  alignas(cache_line) float tile_[tile_rows * panel_width];
  alignas(cache_line) float unpacked_[strip * max_depth];
};

void multiply_into(float* out, Multiplier& multiplier, Part part) {
  const Panels& panels = multiplier.panels();
  multiplier.run(part, Panels::Order::first_to_last, [&](Index panel, Range rows, TileSink sink) HWY_ATTR {
    multiplier.multiply_strip(rows, sink);
    const Range columns = panels.columns(panel);
    const float* sums = sink.tile;
    for (Index row = rows.begin; row < rows.end; ++row, sums += panels.width(panel)) {
      transform(sums, out + row * panels.breadth() + columns.begin, columns.size(),
                [](Vector x) HWY_ATTR { return x; });
    }
  });
}

void multiply_into(const ChainProgram& chain, const Frame& frame, Multiplier& multiplier, Part part) {
  const Panels& panels = multiplier.panels();
  ChainRunner runner(chain, frame);
  multiplier.run(part, Panels::Order::first_to_last, [&](Index panel, Range rows, TileSink sink) HWY_ATTR {
    multiplier.multiply_strip(rows, sink);
    const Index width = panels.width(panel);
    const Index height = chain.tile_elements() / width;
    for (Index row = rows.begin; row < rows.end; row += height) {
      runner.run({.rows = {row, std::min(row + height, rows.end)},
                  .columns = panels.columns(panel),
                  .product = sink.tile + (row - rows.begin) * width,
                  .product_stride = width});
    }
  });
}

// Panels go last to first, the reverse of the forward product's order, so that each starts on what the other left
// in cache.
void multiply_into(const planner::Update& update, const Frame& frame, Multiplier& multiplier, Part part) {
  const Panels& panels = multiplier.panels();
  const UpdateTargets<float> targets(update, frame);
  with_rule<Vector>(update, frame, part, [&]<class Rule>(const Rule& rule) HWY_ATTR {
    if constexpr (!std::is_same_v<Rule, AssignRule<Vector>>) {
      multiplier.run(part, Panels::Order::last_to_first, [&](Index panel, Range rows, TileSink tile) HWY_ATTR {
        UpdateSink<Rule> sink{rule, targets, panels.offset(panel, rows.begin), tile.earlier};
        multiplier.multiply_strip(rows, sink);
        *panels.finite_flag(targets.data[0], panel, rows.begin) = sink.finite.passed() ? 1 : 0;
      });
    }
  });
}

void run_panel_product(const PanelProduct& job, const Frame& frame, Part part) {
  Multiplier multiplier(job, frame);
  if (const auto* update = std::get_if<planner::Update>(&job.sink)) {
    multiply_into(*update, frame, multiplier, part);
  } else if (const auto* chain = std::get_if<ChainProgram>(&job.sink)) {
    multiply_into(*chain, frame, multiplier, part);
  } else {
    multiply_into(frame.at<float>(std::get<StorageId>(job.sink)), multiplier, part);
  }
}

}  // namespace
}  // namespace hayate::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
hayate::cpu::PanelProductKernel* hayate::cpu::panel_product_kernel() { return HAYATE_DISPATCH(run_panel_product); }
#endif
