#include "cpu/kernels/compress.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>

#define HWY_TARGET_INCLUDE "cpu/kernels/compress.cpp"
#include "cpu/kernels/per_target.hpp"

#include "cpu/kernels/block_copy-inl.hpp"
#include "cpu/kernels/sparse_forms-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace hayate::cpu::HWY_NAMESPACE {
namespace {

using Form = Piece::Form;

HWY_INLINE auto is_nonzero(Vector vector) { return hn::Not(hn::Eq(vector, zeros())); }  // as a NaN is

struct Entries {
  Index single_rows = 0;
  Index paired_rows = 0;
};

Entries count_entries(const float* dense, Index rows, Index depth) {
  const hn::RebindToSigned<Floats> counts;
  const auto minus_ones = [=](auto mask) HWY_ATTR { return hn::VecFromMask(counts, hn::RebindMask(counts, mask)); };
  auto singles = hn::Zero(counts);
  auto pairs = hn::Zero(counts);
  for (Index row = 0; row < rows; row += 2, dense += 2 * depth) {
    for (Index i = 0; i < depth; i += lanes) {
      const auto upper = minus_ones(is_nonzero(load(dense + i)));
      const auto lower = minus_ones(is_nonzero(load(dense + depth + i)));
      singles = hn::Sub(singles, hn::Add(upper, lower));
      if constexpr (rows_are_short) pairs = hn::Sub(pairs, hn::Or(upper, lower));
    }
  }
  return {hn::GetLane(hn::SumOfLanes(counts, singles)), hn::GetLane(hn::SumOfLanes(counts, pairs))};
}

// One vector from each row of a band, with its entries moved to the front.
template <int height>
class Slab {
 public:
  HWY_INLINE void read(const float* dense, Index depth, Index column) {
    for (int i = 0; i < height; ++i) rows_[i] = load(dense + i * depth + column);
    const auto kept = is_nonzero(hn::Or(rows_[0], rows_[height - 1]));
    count_ = static_cast<Index>(hn::CountTrue(floats, kept));
    for (Vector& row : rows_) row = to_front(row, kept);
#if HWY_TARGET == HWY_AVX2
    columns_ = hn::Add(kept_lanes(kept), hn::Set(Bytes{}, static_cast<std::uint8_t>(column)));
#else
    const hn::RebindToUnsigned<Floats> words;
    const auto numbers = hn::Add(hn::Iota(words, 0), hn::Set(words, static_cast<std::uint32_t>(column)));
    columns_ = hn::TruncateTo(Bytes{}, hn::Compress(numbers, hn::RebindMask(words, kept)));
#endif
  }

  // Returns the count of entries. It stores whole vectors, for the next slab to overwrite in part.
  HWY_INLINE Index write(float* values, Index row_stride, std::uint8_t* columns) const {
    for (int i = 0; i < height; ++i) store(rows_[i], values + i * row_stride);
    hn::StoreU(columns_, Bytes{}, columns);
    return count_;
  }

 private:
  using Bytes = hn::Rebind<std::uint8_t, Floats>;

  Vector rows_[height];
  hn::Vec<Bytes> columns_;
  Index count_;
};

// Where speculative store bypass is off, as in many virtual machines, a load waits for the addresses of all earlier
// stores, and here those depend on earlier loads. So several slabs are read before any is stored.
constexpr int slabs_at_once = 4;

template <int height>
void take_out_zeros(const float* dense, Index rows, Index depth, Index entries, Piece& piece) {
  constexpr int padding = entries_at_once(height) - 1;
  const Index bands = divide_up(rows, height);
  const Index room = entries + padding * bands + strip;
  piece.form = height == 1 ? Form::single_rows : Form::paired_rows;
  piece.room = static_cast<std::uint16_t>(room);
  piece.bytes = static_cast<std::uint16_t>(sizeof(Piece) + room * (height * sizeof(float) + 1));

  float* values = piece.values();
  std::uint8_t* columns = piece.columns();
  Index count = 0;
  std::uint16_t* end = piece.ends.data();
  for (Index left = bands * depth, column = 0; left > 0; left -= slabs_at_once * lanes) {
    Slab<height> slabs[slabs_at_once];
    bool ends_band[slabs_at_once];
    HAYATE_UNROLL
    for (int i = 0; i < slabs_at_once; ++i) {
      slabs[i].read(dense, depth, column);
      column += lanes;
      ends_band[i] = column == depth;
      if (ends_band[i]) {
        column = 0;
        dense += height * depth;
      }
    }
    HAYATE_UNROLL
    for (int i = 0; i < slabs_at_once; ++i) {
      count += slabs[i].write(values + count, room, columns + count);
      if (!ends_band[i]) continue;
      if constexpr (padding > 0) {
        std::memset(values + count, 0, (padding + 1) * sizeof(float));
        std::memset(columns + count, 0, padding + 1);
        count = (count + padding) & ~Index{padding};
      }
      *end++ = static_cast<std::uint16_t>(count);
    }
  }
}

// The costs are of one panel, in units of a dense product's for each element.
void choose_form(const float* dense, Index rows, Index columns, Index depth, Piece& piece) {
  constexpr double never = 1e9;
  const auto [singles, pairs] = count_entries(dense, rows, depth);
  const auto dense_cost = static_cast<double>(rows * columns);
  const double single_cost =
      rows_are_short ? 1.5 * static_cast<double>(singles + 5 * rows) : 1.25 * static_cast<double>(singles + 2 * rows);
  const double paired_cost = rows_are_short ? 2.3 * static_cast<double>(pairs + rows) : never;

  if (dense_cost <= std::min(single_cost, paired_cost)) {
    piece.form = Form::dense;
    piece.room = static_cast<std::uint16_t>(depth);
    piece.bytes = static_cast<std::uint16_t>(sizeof(Piece) + rows * depth * sizeof(float));
    std::memcpy(piece.values(), dense, rows * depth * sizeof(float));
  } else if (single_cost <= paired_cost) {
    take_out_zeros<1>(dense, rows, depth, singles, piece);
  } else if constexpr (rows_are_short) {
    take_out_zeros<2>(dense, rows, depth, pairs, piece);
  }
}

void compress(const MatrixView& operand, const Pieces& pieces, const float* data, std::byte* memory,
              bool is_block_major, Range share) {
  alignas(cache_line) float dense[strip * max_depth];
  const Index depth = pieces.depth();
  for (Index number = share.begin; number < share.end; ++number) {
    const Index block = is_block_major ? number / pieces.strips() : number % pieces.blocks();
    const Index row = strip * (is_block_major ? number % pieces.strips() : number / pieces.blocks());
    const Range rows{row, std::min(row + strip, operand.rows())};
    const Range columns = pieces.block(block);
    const Index width = round_up(columns.size(), strip);
    if (width < depth || rows.size() < strip) {
      std::fill_n(dense, round_up(rows.size(), Index{2} * slabs_at_once) * depth, 0.0F);
    }
    copy_block(operand, data, rows, columns, dense, depth, width);
    choose_form(dense, rows.size(), columns.size(), depth, pieces.at(memory, block, row));
  }
}

}  // namespace
}  // namespace hayate::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hayate::cpu {

StorageId add_compression(const MatrixView& operand, const Pieces& pieces, TaskBuilder& tasks) {
  const StorageId memory = tasks.scratch(pieces.bytes());
  const Index count = pieces.blocks() * pieces.strips();
  // So that a thread mostly reads what it wrote.
  const bool is_block_major = operand.transposed != (tasks.column_parts(operand.storage) > 1);
  const double cycles = static_cast<double>(operand.lines.floats()) / 2;
  Task& task = tasks.add({cycles, count}, [=, run = HAYATE_DISPATCH(compress)](const Frame& frame, Part part) {
    run(operand, pieces, frame.at<float>(operand.storage), frame.at<std::byte>(memory), is_block_major, part.of(count));
  });
  task.name = fmt::format("skip zeros [{}, {}]", operand.rows(), operand.columns());
  task.reads = {operand.storage};
  task.writes = {memory};
  return memory;
}

}  // namespace hayate::cpu
#endif
