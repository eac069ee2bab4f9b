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

// One vector from each row of a band.
template <int height>
struct Slab {
  HWY_INLINE void read(const float* dense, Index depth) {
    for (int i = 0; i < height; ++i) rows[i] = load(dense + i * depth);
  }
  [[nodiscard]] HWY_INLINE auto kept() const { return is_nonzero(hn::Or(rows[0], rows[height - 1])); }

  Vector rows[height];
};

struct Entries {
  Index single_rows = 0;
  Index paired_rows = 0;
};

Entries count_entries(const float* dense, Index rows, Index depth) {
  Entries entries;
  const auto count = [](auto mask) HWY_ATTR { return static_cast<Index>(hn::CountTrue(floats, mask)); };
  for (Index row = 0; row < rows; row += 2, dense += 2 * depth) {
    for (Index i = 0; i < depth; i += lanes) {
      const auto upper = is_nonzero(load(dense + i));
      const auto lower = is_nonzero(load(dense + depth + i));
      entries.single_rows += count(upper) + count(lower);
      if constexpr (rows_are_short) entries.paired_rows += count(hn::Or(upper, lower));
    }
  }
  return entries;
}

// For each mask of eight lanes, the numbers of those that are set, a byte each.
[[maybe_unused]] constexpr auto kept_lanes = [] {
  std::array<std::uint64_t, 256> table{};
  for (unsigned mask = 0; mask < table.size(); ++mask) {
    for (unsigned lane = 8; lane-- > 0;) table[mask] = (mask >> lane & 1) != 0 ? table[mask] << 8 | lane : table[mask];
  }
  return table;
}();

// Writes a slab's entries and returns their count. It stores whole vectors, for the next slab to overwrite in part.
template <int height>
HWY_INLINE Index append(const Slab<height>& slab, Index column, float* values, [[maybe_unused]] Index row_stride,
                        std::uint8_t* columns) {
  const hn::RebindToUnsigned<Floats> words;
  const hn::Rebind<std::uint8_t, Floats> bytes;
  const auto kept = slab.kept();
#if HWY_TARGET == HWY_AVX2
  // Highway 1.0's own Compress builds its table anew at each call.
  std::uint8_t mask[8];
  hn::StoreMaskBits(floats, kept, mask);
  const std::uint64_t& numbers = kept_lanes[mask[0]];
  const auto order = hn::PromoteTo(words, hn::LoadU(bytes, reinterpret_cast<const std::uint8_t*>(&numbers)));
  store(hn::TableLookupLanes(slab.rows[0], hn::IndicesFromVec(floats, order)), values);
  const std::uint64_t in_block = numbers + static_cast<std::uint64_t>(column) * 0x0101010101010101;
  std::memcpy(columns, &in_block, sizeof in_block);
#else
  const auto numbers = hn::Add(hn::Iota(words, 0), hn::Set(words, static_cast<std::uint32_t>(column)));
  for (int row = 0; row < height; ++row) store(hn::Compress(slab.rows[row], kept), values + row * row_stride);
  hn::StoreU(hn::TruncateTo(bytes, hn::Compress(numbers, hn::RebindMask(words, kept))), bytes, columns);
#endif
  return static_cast<Index>(hn::CountTrue(floats, kept));
}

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
  for (Index next_band = 0, next_column = 0; next_band < bands;) {
    Slab<height> slabs[slabs_at_once];
    Index band[slabs_at_once];
    Index column[slabs_at_once];
    HAYATE_UNROLL
    for (int i = 0; i < slabs_at_once; ++i) {
      band[i] = next_band;
      column[i] = next_column;
      slabs[i].read(dense + band[i] * height * depth + column[i], depth);
      next_column = next_column + lanes == depth ? 0 : next_column + lanes;
      next_band += next_column == 0 ? 1 : 0;
    }
    HAYATE_UNROLL
    for (int i = 0; i < slabs_at_once; ++i) {
      count += append(slabs[i], column[i], values + count, room, columns + count);
      if (column[i] + lanes < depth) continue;
      if constexpr (padding > 0) {
        std::memset(values + count, 0, (padding + 1) * sizeof(float));
        std::memset(columns + count, 0, padding + 1);
        count = (count + padding) & ~Index{padding};
      }
      piece.ends[band[i]] = static_cast<std::uint16_t>(count);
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
