// A product's left operand with its zeros taken out.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "cpu/kernels/panels.hpp"

namespace hayate::cpu {

/// The most of a product's inner dimension taken at once: that many rows of a panel fill most of L1.
inline constexpr Index max_depth = 128;

/// A strip of rows over one block of the inner dimension. Each piece is sparse or dense by its own count of zeros.
struct alignas(cache_line) Piece {
  /// Where each row's entries end. Rows are padded to an even count, with a zero.
  std::array<std::uint16_t, strip> ends;
  bool is_sparse;

  /// If dense, the rows in full, `depth` apart.
  [[nodiscard]] float* values() { return reinterpret_cast<float*>(this + 1); }
  /// The column in the block of each value.
  [[nodiscard]] std::uint8_t* columns(Index depth) {
    return reinterpret_cast<std::uint8_t*>(values() + capacity(depth));
  }

  static Index capacity(Index depth) { return strip * depth; }
  static Index bytes(Index depth) { return static_cast<Index>(sizeof(Piece) + capacity(depth) * (sizeof(float) + 1)); }
};

/// How a [rows, inner] operand divides into pieces.
class Pieces {
 public:
  Pieces(Index rows, Index inner, Index most_depth)
      : rows_(rows),
        inner_(inner),
        depth_(std::max(strip, round_up(divide_up(inner, std::max<Index>(divide_up(inner, most_depth), 1)), strip))) {}

  /// Of each block, in whole strips.
  [[nodiscard]] Index depth() const { return depth_; }
  [[nodiscard]] Index blocks() const { return std::max<Index>(divide_up(inner_, depth_), 1); }
  [[nodiscard]] Index strips() const { return divide_up(rows_, strip); }
  [[nodiscard]] Range block(Index index) const { return {index * depth_, std::min((index + 1) * depth_, inner_)}; }
  [[nodiscard]] std::size_t bytes() const { return blocks() * strips() * Piece::bytes(depth_); }

  [[nodiscard]] Piece& at(std::byte* memory, Index block, Index row) const {
    return *reinterpret_cast<Piece*>(memory + (block * strips() + row / strip) * Piece::bytes(depth_));
  }

 private:
  Index rows_;
  Index inner_;
  Index depth_;
};

/// Adds the task that cuts `operand` into pieces, and returns where they will be.
StorageId add_compression(const MatrixView& operand, const Pieces& pieces, TaskBuilder& tasks);

}  // namespace hayate::cpu
