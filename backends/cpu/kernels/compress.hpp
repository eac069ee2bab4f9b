// A product's left operand with its zeros taken out.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "cpu/kernels/panels.hpp"
#include "cpu/task_builder.hpp"

namespace hayate::cpu {

/// The most of a product's inner dimension taken at once: that many rows of a panel fill most of L1.
inline constexpr Index max_depth = 128;

/// A strip of rows over one block of the inner dimension, in the form that its own zeros make fastest.
///
/// The sparse forms are bands of one row or two. A band has an entry for each column where a row of it is not zero.
struct alignas(cache_line) Piece {
  enum class Form : std::uint8_t { dense, single_rows, paired_rows };

  Form form;
  std::uint16_t room;                     ///< For entries, or for a dense row's values.
  std::uint16_t bytes;                    ///< In use, with this header.
  std::array<std::uint16_t, strip> ends;  ///< Of each band's entries.

  /// `room` of them for each row of a band, or of a dense piece.
  [[nodiscard]] float* values() { return reinterpret_cast<float*>(this + 1); }
  /// Each entry's column in the block.
  [[nodiscard]] std::uint8_t* columns() {
    return reinterpret_cast<std::uint8_t*>(values() + Index{room} * (form == Form::paired_rows ? 2 : 1));
  }

  /// Enough for any form, with its padding.
  static Index most_bytes(Index depth) { return static_cast<Index>(sizeof(Piece) + 5 * strip * (depth + 8)); }
};

/// How a [rows, inner] operand divides into pieces.
class Pieces {
 public:
  Pieces(Index rows, Index inner, Index most_depth) : rows_(rows), inner_(inner) {
    const Index fewest_blocks = std::max<Index>(divide_up(inner, most_depth), 1);
    depth_ = std::max(strip, round_up(divide_up(inner, fewest_blocks), strip));
    blocks_ = std::max<Index>(divide_up(inner, depth_), 1);
  }

  /// Of each block, in whole strips.
  [[nodiscard]] Index depth() const { return depth_; }
  [[nodiscard]] Index blocks() const { return blocks_; }
  [[nodiscard]] Index strips() const { return divide_up(rows_, strip); }
  [[nodiscard]] Range block(Index index) const { return {index * depth_, std::min((index + 1) * depth_, inner_)}; }
  [[nodiscard]] std::size_t bytes() const { return blocks() * strips() * Piece::most_bytes(depth_); }

  [[nodiscard]] Piece& at(std::byte* memory, Index block, Index row) const {
    return *reinterpret_cast<Piece*>(memory + (block * strips() + row / strip) * Piece::most_bytes(depth_));
  }

 private:
  Index rows_;
  Index inner_;
  Index depth_;
  Index blocks_;
};

/// Adds the task that cuts `operand` into pieces, and returns where they will be.
StorageId add_compression(const MatrixView& operand, const Pieces& pieces, TaskBuilder& tasks);

}  // namespace hayate::cpu
