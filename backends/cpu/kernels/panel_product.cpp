// One block of a panel of B stays in L1 while strips of A run over it. Sums over earlier blocks wait in a tile; the
// last block hands them to a chain, or from registers to an optimizer's rule, so that a gradient is never stored.
#include "cpu/kernels/panel_product.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "cpu/lookahead.hpp"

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
// A larger weight is not in L2 when its product starts.
constexpr Index cached_floats = Index{1} << 18;

struct TileSink {
  static constexpr bool can_spare_registers = true;

  template <int vectors>
  HWY_INLINE void put(Index offset, const Vector (&sums)[vectors]) const {
    HAYATE_UNROLL
    for (int j = 0; j < vectors; ++j) store(sums[j], tile + offset + j * lanes);
    if (lookahead != nullptr) lookahead->advance(vectors * max_depth / 2);
  }
  HWY_INLINE void finish() const {}

  float* tile;
  const float* earlier;
  Lookahead* lookahead;
};

template <class Rule>
struct UpdateSink {
  static constexpr bool can_spare_registers = false;

  template <int vectors>
  HWY_INLINE void put(Index offset, Vector (&sums)[vectors]) {
    update_vectors(Rule(*rule), sums, targets, start + offset, finite);  // A copy cannot alias the weights.
  }
  HWY_INLINE void finish() const { set_finite_flags<Rule>(targets, flag_offset, finite.passed()); }

  const Rule* rule;
  UpdateTargets<float> targets;
  Index start = 0;
  const float* earlier = nullptr;
  Index flag_offset = 0;
  FiniteCheck finite{};
};

class Multiplier {
 public:
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): the scratch arrays are written before they are read
  Multiplier(const PanelProduct& job, const Frame& frame, Range blocks)
      : job_(job),
        direction_(frame.direction()),
        pieces_(job.pieces),
        blocks_(blocks),
        panels_(job.a.rows(), job.b.columns()),
        a_(frame.at<float>(job.a.storage)),
        b_(frame.at<float>(job.b.storage)),
        compressed_(job.compressed == planner::no_storage ? nullptr : frame.at<std::byte>(job.compressed)),
        streams_b_(job.b.is_weight && job.b.lines.floats() > cached_floats) {}

  [[nodiscard]] const Panels& panels() const { return panels_; }

  // Calls `finish(panel, a strip's rows, the sink that has its sums so far)` once the last block is in place.
  template <class Finish>
  void run(Part part, Finish finish) {
    const Index last_block = blocks_.end - 1;
    bool is_first_meeting = compressed_ != nullptr && part.count > 1;
    panels_.for_each_piece(part, direction_, [&](Index panel, Range share) HWY_ATTR {
      const Index width = panels_.width(panel);
      const Index height = blocks_.size() == 1 ? share.size() : tile_rows;
      for (Index top = share.begin; top < share.end; top += height) {
        const Index bottom = std::min(top + height, share.end);
        for (Index block = blocks_.begin; block <= last_block; ++block) {
          take_block(panel, block);
          if (streams_b_) look_past(panel, block, bottom - top);
          for (Index row = top; row < bottom; row += strip) {
            if (is_first_meeting) prefetch_pieces(block, row, {top, bottom});
            const Range rows{row, std::min(row + strip, bottom)};
            float* sums = blocks_.size() == 1 ? tile_ : tile_ + (row - top) * width;
            TileSink sink{sums, block == blocks_.begin ? nullptr : sums, streams_b_ ? &lookahead_ : nullptr};
            if (block < last_block) {
              multiply_strip(rows, sink);
            } else {
              finish(panel, rows, sink);
            }
          }
        }
      }
      is_first_meeting = false;
    });
  }

  template <class Sink>
  void multiply_strip(Range rows, const Sink& sink) {
    if (compressed_ == nullptr) return multiply(strip_of_a(rows), rows.size(), block_, sink);
    Piece& piece = pieces_.at(compressed_, block_number_, rows.begin);
    if (piece.form == Piece::Form::dense) {
      multiply(DenseStrip{piece.values(), piece.room, 1}, rows.size(), block_, sink);
    } else if (!is_block_finite_) {
      multiply(strip_of_a(rows), rows.size(), block_, sink);  // zero times infinity must give its NaN
    } else if (piece.form == Piece::Form::single_rows) {
      multiply(SparseStrip<1>(piece), rows.size(), block_, sink);
    } else if constexpr (rows_are_short) {
      multiply(SparseStrip<2>(piece), rows.size(), block_, sink);
    }
  }

 private:
  // Pieces lie apart, and may be in another core's cache when first met. This asks for the next one, and the header
  // after that.
  void prefetch_pieces(Index block, Index row, Range rows) const {
    const auto advance = [&]() -> const Piece& {
      if (row += strip; row >= rows.end) {
        row = rows.begin;
        block = std::min(block + 1, blocks_.end - 1);
      }
      return pieces_.at(compressed_, block, row);
    };
    const Piece& next = advance();
    __builtin_prefetch(&advance());
    prefetch(&next, next.bytes);
  }

  // A block is read all at once, so without this the multipliers would wait for each.
  void look_past(Index panel, Index block, Index rows) {
    if (++block == blocks_.end) {
      block = blocks_.begin;
      panel += direction_ == Direction::forwards ? 1 : -1;
    }
    lookahead_ = {};
    if (panel < 0 || panel == panels_.count()) return;
    const MatrixView& b = job_.b;
    const Range lines = b.transposed ? panels_.columns(panel) : pieces_.block(block);
    const Range along = b.transposed ? pieces_.block(block) : panels_.columns(panel);
    std::size_t count = 0;
    for (Index stored = along.begin / panel_width; stored * panel_width < along.end; ++stored) {
      upcoming_[count++] =
          std::as_bytes(std::span(b_ + b.lines.offset(stored, lines.begin), b_ + b.lines.offset(stored, lines.end)));
    }
    const Index cycles = rows * panels_.width(panel) / lanes * max_depth / 2;
    lookahead_ = {std::span(upcoming_).first(count), static_cast<double>(cycles)};
  }

  void take_block(Index panel, Index number) {
    const MatrixView& b = job_.b;
    const Range depth = pieces_.block(number);
    const Index width = panels_.width(panel);
    block_number_ = number;
    if (b.is_weight && !b.transposed) {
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
    const Range depth = pieces_.block(block_number_);
    if (a.transposed) return {a_ + a.offset(depth.begin, rows.begin), 1, a.line_stride(rows.begin)};
    if (!a.in_panels || depth.begin % panel_width + depth.size() <= panel_width) {
      return {a_ + a.offset(rows.begin, depth.begin), a.line_stride(depth.begin), 1};
    }
    copy_block(a, a_, rows, depth, unpacked_, max_depth, depth.size());
    return {unpacked_, max_depth, 1};
  }

  const PanelProduct& job_;
  Direction direction_;
  Pieces pieces_;
  Range blocks_;
  Panels panels_;
  const float* a_;
  const float* b_;
  std::byte* compressed_;
  bool streams_b_;
  std::array<Lookahead::Bytes, max_depth / panel_width + 1> upcoming_;
  Lookahead lookahead_;
  Block block_{};
  Index block_number_ = 0;
  bool is_block_finite_ = false;
  alignas(cache_line) float packed_[max_depth * panel_width];
  alignas(cache_line) float tile_[tile_rows * panel_width];
  alignas(cache_line) float unpacked_[strip * max_depth];
};

void multiply_into(float* out, Multiplier& multiplier, Part part) {
  const Panels& panels = multiplier.panels();
  multiplier.run(part, [&](Index panel, Range rows, TileSink sink) HWY_ATTR {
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
  multiplier.run(part, [&](Index panel, Range rows, TileSink sink) HWY_ATTR {
    multiplier.multiply_strip(rows, sink);
    runner.run_rows(
        {.rows = rows, .columns = panels.columns(panel), .product = sink.tile, .product_stride = panels.width(panel)});
  });
}

void multiply_into(const planner::Update& update, const Frame& frame, Multiplier& multiplier, Part part) {
  const Panels& panels = multiplier.panels();
  const UpdateTargets<float> targets(update, frame);
  with_rule<Vector>(update, frame, part, [&]<class Rule>(const Rule& rule) HWY_ATTR {
    if constexpr (!std::is_same_v<Rule, AssignRule<Vector>> && !std::is_same_v<Rule, BlendRule<Vector>>) {
      UpdateSink<Rule> sink{&rule, targets};
      multiplier.run(part, [&](Index panel, Range rows, TileSink tile) HWY_ATTR {
        sink.start = panels.offset(panel, rows.begin);
        sink.earlier = tile.earlier;
        sink.flag_offset = panels.flag_offset(panel, rows.begin);
        multiplier.multiply_strip(rows, sink);
      });
    }
  });
}

void multiply_into_panels(float* out, Multiplier& multiplier, Part part) {
  multiplier.run(part, [&](Index panel, Range rows, TileSink sink) HWY_ATTR {
    sink.tile = out + multiplier.panels().offset(panel, rows.begin);
    multiplier.multiply_strip(rows, sink);
  });
}

void run_panel_product(const PanelProduct& job, const Frame& frame, Part part) {
  if (const auto* partial = std::get_if<PartialSums>(&job.sink)) {
    Multiplier multiplier(job, frame, part.of(job.pieces.blocks()));
    return multiply_into_panels(frame.at<float>(partial->storage) + part.index * partial->stride, multiplier, {});
  }
  Multiplier multiplier(job, frame, {0, job.pieces.blocks()});
  if (const auto* update = std::get_if<planner::Update>(&job.sink)) {
    multiply_into(*update, frame, multiplier, part);
  } else if (const auto* chain = std::get_if<ChainProgram>(&job.sink)) {
    multiply_into(*chain, frame, multiplier, part);
  } else if (const auto* result = std::get_if<ResultInPanels>(&job.sink)) {
    multiply_into_panels(frame.at<float>(result->storage), multiplier, part);
  } else {
    multiply_into(frame.at<float>(std::get<StorageId>(job.sink)), multiplier, part);
  }
}

}  // namespace
}  // namespace hayate::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
hayate::cpu::Task::Body hayate::cpu::body_of(PanelProduct job) {
  return [job = std::move(job), run = HAYATE_DISPATCH(run_panel_product)](const Frame& frame, Part part) {
    run(job, frame, part);
  };
}
#endif
