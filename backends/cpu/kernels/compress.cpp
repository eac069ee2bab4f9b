#include "cpu/kernels/compress.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#define HWY_TARGET_INCLUDE "cpu/kernels/compress.cpp"
#include "cpu/kernels/per_target.hpp"

#include "cpu/kernels/block_copy-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace hayate::cpu::HWY_NAMESPACE {
namespace {

// A sparse product loads a row of the panel for each value, where a dense one shares it among four rows.
constexpr double sparse_up_to = 0.6;

HWY_INLINE auto is_nonzero(Vector vector) { return hn::Not(hn::Eq(vector, zeros())); }  // as NaN is

Index count_nonzeros(const float* values, Index count) {
  std::size_t nonzeros = 0;
  for (Index i = 0; i < count; i += lanes) nonzeros += hn::CountTrue(floats, is_nonzero(load(values + i)));
  return static_cast<Index>(nonzeros);
}

// Whole vectors are stored and then partly overwritten; a sparse piece has room to spare for the last.
void take_out_zeros(const float* dense, Index rows, Index depth, Piece& piece) {
  const hn::RebindToUnsigned<Floats> words;
  const hn::Rebind<std::uint8_t, Floats> bytes;
  float* values = piece.values();
  std::uint8_t* columns = piece.columns(depth);
  std::size_t count = 0;
  for (Index row = 0; row < rows; ++row, dense += depth) {
    auto numbers = hn::Iota(words, 0);
    for (Index i = 0; i < depth; i += lanes, numbers = hn::Add(numbers, hn::Set(words, lanes))) {
      const Vector vector = load(dense + i);
      const auto kept = is_nonzero(vector);
      store(hn::Compress(vector, kept), values + count);
      hn::StoreU(hn::TruncateTo(bytes, hn::Compress(numbers, hn::RebindMask(words, kept))), bytes, columns + count);
      count += hn::CountTrue(floats, kept);
    }
    values[count] = 0;
    columns[count] = 0;
    count += count % 2;
    piece.ends[row] = static_cast<std::uint16_t>(count);
  }
}

void compress(const MatrixView& operand, const Pieces& pieces, const float* data, std::byte* memory, Range share) {
  alignas(cache_line) float dense[strip * max_depth];
  const Index depth = pieces.depth();
  for (Index number = share.begin; number < share.end; ++number) {
    // In the operand's own order, so that a thread mostly reads what it wrote.
    const Index block = operand.transposed ? number / pieces.strips() : number % pieces.blocks();
    const Index row = strip * (operand.transposed ? number % pieces.strips() : number / pieces.blocks());
    const Range rows{row, std::min(row + strip, operand.rows())};
    const Range columns = pieces.block(block);
    const Index width = round_up(columns.size(), strip);
    if (width < depth) std::fill_n(dense, rows.size() * depth, 0.0F);
    copy_block(operand, data, rows, columns, dense, depth, width);

    Piece& piece = pieces.at(memory, block, row);
    const auto nonzeros = static_cast<double>(count_nonzeros(dense, rows.size() * depth));
    piece.is_sparse = nonzeros <= sparse_up_to * static_cast<double>(rows.size() * columns.size());
    if (piece.is_sparse) {
      take_out_zeros(dense, rows.size(), depth, piece);
    } else {
      std::memcpy(piece.values(), dense, rows.size() * depth * sizeof(float));
    }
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
  const int parts = tasks.parts_for(static_cast<double>(operand.lines.floats()) / 2, count);
  Task& task = tasks.add(parts, [=, run = HAYATE_DISPATCH(compress)](const Frame& frame, Part part) {
    run(operand, pieces, frame.at<float>(operand.storage), frame.at<std::byte>(memory), part.of(count));
  });
  task.name = fmt::format("skip zeros [{}, {}]", operand.rows(), operand.columns());
  task.reads = {operand.storage};
  task.writes = {memory};
  return memory;
}

}  // namespace hayate::cpu
#endif
