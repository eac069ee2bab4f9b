#include <algorithm>
#include <cmath>
#include <ostream>
#include <string>
#include <vector>

#include "check.hpp"
#include "hayate/ops/creation.hpp"

namespace hayate {
namespace {

constexpr std::int64_t most_elements_in_full = 1000;
constexpr std::int64_t edge_items = 3;
constexpr std::size_t line_width = 100;
constexpr std::string_view opening = "tensor(";

// One notation for the whole tensor, so that its columns line up.
std::vector<std::string> format_reals(const std::vector<double>& values) {
  bool whole = true;
  bool extreme = false;
  for (const double value : values) {
    if (!std::isfinite(value) || value == 0) continue;
    whole = whole && value == std::trunc(value);
    extreme = extreme || std::abs(value) >= 1e8 || std::abs(value) < 1e-4;
  }
  std::vector<std::string> cells;
  for (const double value : values) {
    if (std::isnan(value)) {
      cells.emplace_back("nan");
    } else {
      cells.push_back(extreme ? fmt::format("{:.4e}", value) : fmt::format("{:#.{}f}", value, whole ? 0 : 4));
    }
  }
  return cells;
}

std::vector<std::string> format_cells(const Tensor& tensor) {
  if (is_floating(tensor.dtype())) return format_reals(tensor.to_vector<double>());
  std::vector<std::string> cells;
  for (const std::int64_t value : tensor.to_vector<std::int64_t>()) {
    cells.push_back(tensor.dtype() == boolean ? fmt::to_string(value != 0) : fmt::to_string(value));
  }
  return cells;
}

class Table {
 public:
  explicit Table(const Tensor& tensor) : full_(tensor.shape()) {
    Tensor shown = tensor.detach();
    for (int dim = 0; dim < full_.rank() && full_.numel() > most_elements_in_full; ++dim) {
      if (full_[dim] <= 2 * edge_items) continue;
      std::vector<std::int64_t> edges;
      for (std::int64_t i = -edge_items; i < edge_items; ++i) edges.push_back(i < 0 ? full_[dim] + i : i);
      std::ranges::sort(edges);
      shown = shown.index_select(dim, hayate::tensor(std::move(edges)).to(tensor.device()));
    }
    shown_ = shown.shape();
    cells_ = format_cells(shown);
    for (const std::string& cell : cells_) width_ = std::max(width_, cell.size());
  }

  // NOLINTNEXTLINE(misc-no-recursion): at most max_rank deep
  void write(std::string& text, int dim) {
    if (dim == shown_.rank()) {
      text += fmt::format("{:>{}}", cells_[next_++], width_);
      return;
    }
    text += '[';
    for (std::int64_t i = 0; i < shown_[dim]; ++i) {
      if (i == edge_items && shown_[dim] < full_[dim]) text += separator(text, dim) + "...";
      if (i > 0) text += separator(text, dim);
      write(text, dim + 1);
    }
    text += ']';
  }

 private:
  [[nodiscard]] std::string separator(const std::string& text, int dim) const {
    const std::size_t column = text.size() - (text.rfind('\n') + 1);
    const int breaks = std::max(shown_.rank() - dim - 1, column + width_ > line_width ? 1 : 0);
    return breaks == 0 ? ", " : ',' + std::string(breaks, '\n') + std::string(opening.size() + dim + 1, ' ');
  }

  Shape full_;
  Shape shown_;
  std::vector<std::string> cells_;
  std::size_t width_ = 0;
  std::size_t next_ = 0;
};

}  // namespace

std::string to_string(const Tensor& tensor) {
  std::string text{opening};
  if (!tensor.defined()) return text + "undefined)";
  if (tensor.numel() == 0) {
    text += "[]";
  } else {
    Table(tensor).write(text, 0);
  }
  return fmt::format("{}, shape={}, dtype={}, device={}{})", text, tensor.shape(), tensor.dtype(), tensor.device(),
                     tensor.requires_grad() ? ", requires_grad" : "");
}

std::ostream& operator<<(std::ostream& out, const Tensor& tensor) { return out << to_string(tensor); }

}  // namespace hayate
