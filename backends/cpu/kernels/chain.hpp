// Runs a chain a tile at a time: each instruction is one vectorised loop over the tile, whose registers stay in L1.
#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "cpu/allocator.hpp"
#include "cpu/kernels/elementwise.hpp"

namespace hayate::cpu {

/// A chain with its loops looked up, seen as [planes, rows, columns].
class ChainProgram {
 public:
  /// One that `is_alone` follows no product, and has L1 to itself.
  explicit ChainProgram(const planner::Chain& chain, bool is_alone = false);

  [[nodiscard]] Index planes() const { return planes_; }
  [[nodiscard]] Index rows() const { return rows_; }
  [[nodiscard]] Index columns() const { return columns_; }
  /// The most elements that ChainRunner::run takes at once.
  [[nodiscard]] Index tile_elements() const { return tile_elements_; }
  [[nodiscard]] double cycles_per_element() const { return cycles_per_element_; }
  /// Whether it reads against the grain of some operand.
  [[nodiscard]] bool transposes() const;

 private:
  friend class ChainRunner;

  static constexpr std::size_t register_bytes = std::size_t{32} << 10;
  static constexpr std::size_t max_registers = std::size_t{4} * planner::Chain::max_ops;

  struct Access : planner::Chain::Access {
    Index row_stride = 0;
    Index column_stride = 0;
  };
  struct Step : planner::Chain::Instruction {
    ElementLoop* loop = nullptr;
    BlockMove* move = nullptr;
    Index element_bytes = 0;
  };

  Shape shape_;
  Index planes_;
  Index rows_;
  Index columns_;
  Index tile_elements_ = 0;
  Index register_stride_ = 0;
  double cycles_per_element_ = 0;
  bool prefetches_ = false;
  std::vector<Access> accesses_;
  std::vector<Step> once_;
  std::vector<Step> each_tile_;
  UniformFill* fill_uniform_ = uniform_fill();
};

/// One thread's registers for a ChainProgram.
class ChainRunner {
 public:
  struct Tile {
    Index plane = 0;
    Range rows;
    Range columns;
    const float* product = nullptr;  ///< The tile's part of the product that the chain follows.
    Index product_stride = 0;
  };

  ChainRunner(const ChainProgram& program, const Frame& frame);
  void run(const Tile& tile);
  /// The same for any number of rows, of a panel's width at most.
  void run_rows(Tile tile);

 private:
  using Step = ChainProgram::Step;

  [[nodiscard]] std::byte* home_of(const Step& step) { return &memory_[step.result * program_.register_stride_]; }
  [[nodiscard]] static Index row_stride(const ChainProgram::Access& access, const Tile& tile);
  [[nodiscard]] std::byte* address(const ChainProgram::Access& access, const Step& step, const Tile& tile) const;
  const void* load(const Step& step, const Tile& tile, std::byte* spare) const;
  void generate(const Step& step, const Tile& tile, std::byte* out) const;

  const ChainProgram& program_;
  const Frame& frame_;
  // A register points at its home, or straight at memory where a tile lies there in one piece.
  std::array<const void*, ChainProgram::max_registers> registers_;
  alignas(cache_line) std::array<std::byte, ChainProgram::register_bytes> memory_;
};

}  // namespace hayate::cpu
