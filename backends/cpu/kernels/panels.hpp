// The layout of weights, and a view of a float32 matrix in any layout.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "cpu/allocator.hpp"
#include "cpu/task.hpp"

namespace hayate::cpu {

/// The floats in a cache line. Kernels pad columns and group rows to this, whatever the width of their vectors.
inline constexpr Index strip = 16;
/// As many accumulators as AVX2's registers can spare.
inline constexpr Index panel_width = 64;

/// A [length, breadth] matrix stored as [panel][length][64], the last panel narrower and padded to whole
/// strips. After a weight, a byte follows for each strip of rows in each panel, set if all its values are finite: zeros
/// in a product's other operand can be skipped only then.
class Panels {
 public:
  Panels(Index length, Index breadth) : length_(length), breadth_(breadth) {}
  explicit Panels(const planner::Operand& operand)
      : Panels(operand.shape[operand.layout == planner::weight_row_panels ? 1 : 0],
               operand.shape[operand.layout == planner::weight_row_panels ? 0 : 1]) {}

  [[nodiscard]] Index length() const { return length_; }
  [[nodiscard]] Index breadth() const { return breadth_; }
  [[nodiscard]] Index count() const { return divide_up(breadth_, panel_width); }
  [[nodiscard]] Index strips() const { return divide_up(length_, strip); }
  [[nodiscard]] Range columns(Index panel) const {
    return {panel * panel_width, std::min((panel + 1) * panel_width, breadth_)};
  }
  [[nodiscard]] Index width(Index panel) const { return round_up(columns(panel).size(), strip); }
  [[nodiscard]] Index offset(Index panel, Index row) const {
    return panel * panel_width * length_ + row * width(panel);
  }
  [[nodiscard]] Index floats() const { return round_up(breadth_, strip) * length_; }
  [[nodiscard]] std::size_t bytes() const { return floats() * sizeof(float) + count() * flags_per_panel(); }

  /// In bytes.
  [[nodiscard]] Index flag_offset(Index panel, Index row) const {
    return floats() * Index{sizeof(float)} + panel * flags_per_panel() + row / strip;
  }
  template <class Float>
  [[nodiscard]] auto* finite_flag(Float* data, Index panel, Index row) const {
    using Byte = std::conditional_t<std::is_const_v<Float>, const std::uint8_t, std::uint8_t>;
    return reinterpret_cast<Byte*>(data) + flag_offset(panel, row);
  }

  /// Calls `visit(panel, rows)` for a part's share: consecutive panels, the outer two perhaps cut between strips.
  template <class Visit>
  void for_each_piece(Part part, Direction direction, Visit visit) const {
    if (floats() == 0) return;
    const Index begin = boundary(part.index, part.count);
    const Index end = boundary(part.index + 1, part.count);
    const Range panels{begin / strips(), divide_up(end, strips())};
    for (Index i = 0; i < panels.size(); ++i) {
      const Index panel = direction == Direction::forwards ? panels.begin + i : panels.end - 1 - i;
      const Index top = panel * strips();
      const Range rows{std::max<Index>(begin - top, 0) * strip, std::min((end - top) * strip, length_)};
      if (rows.size() > 0) visit(panel, rows);
    }
  }

 private:
  [[nodiscard]] Index flags_per_panel() const { return round_up(strips(), cache_line); }

  // Where a part starts, in strips of rows counted through all panels. A nearly even split stays between panels.
  [[nodiscard]] Index boundary(int part, int parts) const {
    if (part == parts) return count() * strips();
    const Index padded = round_up(breadth_, strip);
    const Index ideal = padded * strips() * part / parts;
    const Index per_panel = panel_width * strips();
    const Index nearest = (ideal + per_panel / 2) / per_panel;
    if (std::abs(nearest * per_panel - ideal) * 32 * parts <= padded * strips()) return nearest * strips();
    const Index panel = ideal / per_panel;
    return panel * strips() + (ideal - panel * per_panel + width(panel) / 2) / width(panel);
  }

  Index length_;
  Index breadth_;
};

inline std::size_t stored_bytes(const planner::Operand& operand) {
  if (planner::is_in_panels(operand.layout)) return Panels(operand).bytes();
  return static_cast<std::size_t>(operand.shape.numel()) * size_of(operand.dtype);
}

/// A matrix as lines of adjacent elements, which are its rows unless it is `transposed`.
struct MatrixView {
  MatrixView(const planner::Operand& operand, bool transpose)
      : storage(operand.storage),
        lines(operand),
        in_panels(operand.layout != backend::Layout::row_major),
        is_weight(in_panels && operand.layout != planner::activation_panels),
        transposed(transpose != (operand.layout == planner::weight_row_panels)) {}

  [[nodiscard]] MatrixView flipped() const {
    MatrixView view = *this;
    view.transposed = !transposed;
    return view;
  }
  [[nodiscard]] Index rows() const { return transposed ? lines.breadth() : lines.length(); }
  [[nodiscard]] Index columns() const { return transposed ? lines.length() : lines.breadth(); }

  [[nodiscard]] Index offset(Index line, Index along) const {
    return in_panels ? lines.offset(along / panel_width, line) + along % panel_width : line * lines.breadth() + along;
  }
  [[nodiscard]] Index line_stride(Index along) const {
    return in_panels ? lines.width(along / panel_width) : lines.breadth();
  }

  StorageId storage;
  Panels lines;
  bool in_panels;
  bool is_weight;  ///< Only a weight's padding and flags are filled in.
  bool transposed;
};

}  // namespace hayate::cpu
