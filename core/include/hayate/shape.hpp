#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <span>
#include <string>

namespace hayate {

inline constexpr int max_rank = 8;
inline constexpr std::int64_t max_elements = INT32_MAX;

/// A tensor's sizes, held inline. `Shape{}` is a scalar's.
class Shape {
 public:
  Shape() = default;
  Shape(std::initializer_list<std::int64_t> sizes) : Shape(std::span{sizes.begin(), sizes.size()}) {}
  explicit Shape(std::span<const std::int64_t> sizes) {
    for (const std::int64_t size : sizes) push_back(size);
  }

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] std::int64_t operator[](int dim) const { return sizes_[dim]; }
  [[nodiscard]] const std::int32_t* begin() const { return sizes_.data(); }
  [[nodiscard]] const std::int32_t* end() const { return sizes_.data() + rank_; }

  /// The product of the sizes of dimensions `first` up to `last`.
  [[nodiscard]] std::int64_t product(int first, int last) const {
    std::int64_t count = 1;
    for (int dim = first; dim < last; ++dim) count *= sizes_[dim];
    return count;
  }
  [[nodiscard]] std::int64_t numel() const { return product(0, rank_); }

  void push_back(std::int64_t size) {
    if (rank_ == max_rank) refuse_rank();
    set(rank_++, size);
  }
  void set(int dim, std::int64_t size) {
    if (size > max_elements || size < -max_elements) refuse_size(size);
    sizes_[dim] = static_cast<std::int32_t>(size);
  }

  bool operator==(const Shape&) const = default;

 private:
  [[noreturn]] static void refuse_rank();
  [[noreturn]] static void refuse_size(std::int64_t size);

  std::array<std::int32_t, max_rank> sizes_{};
  std::int32_t rank_ = 0;
};

/// One dimension or a list of them. Negative ones count from the end.
class Dims {
 public:
  Dims(int dim) : dims_{dim} {}  // NOLINT(google-explicit-constructor): x.sum(0)
  Dims(std::initializer_list<std::int64_t> dims) : dims_(dims) {}
  explicit Dims(std::span<const std::int64_t> dims) : dims_(dims) {}

  [[nodiscard]] int size() const { return dims_.rank(); }
  [[nodiscard]] const std::int32_t* begin() const { return dims_.begin(); }
  [[nodiscard]] const std::int32_t* end() const { return dims_.end(); }

 private:
  Shape dims_;
};

/// A height and a width, or one number for both.
struct Size2d {
  Size2d(std::int64_t both) : height(both), width(both) {}  // NOLINT(google-explicit-constructor): .padding = 2
  Size2d(std::int64_t rows, std::int64_t columns) : height(rows), width(columns) {}

  std::int64_t height;
  std::int64_t width;
};

/// As in `[32, 784]`.
std::string to_string(const Shape& shape);
std::ostream& operator<<(std::ostream& out, const Shape& shape);

}  // namespace hayate
