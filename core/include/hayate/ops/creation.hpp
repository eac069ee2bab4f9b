#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "hayate/tensor.hpp"

namespace hayate {

struct TensorOptions {
  std::optional<DType> dtype{};  ///< By default float32, or the kind of the numbers given.
  Device device{};
};

namespace detail {
/// Takes over `count` elements at `data`, which `owner` keeps alive.
Tensor adopt(std::shared_ptr<void> owner, void* data, std::size_t count, DType dtype, const Shape& shape);
}  // namespace detail

/// A CPU tensor of `values` in row-major order. A vector that is moved in is taken over without a copy.
template <Element T>
Tensor tensor(std::vector<T> values, const Shape& shape) {
  if constexpr (std::is_same_v<T, bool>) {
    return tensor(std::vector<std::uint8_t>(values.begin(), values.end()), shape).to(boolean);
  } else {
    const auto owner = std::make_shared<std::vector<T>>(std::move(values));
    return detail::adopt(owner, owner->data(), owner->size(), dtype_of<T>, shape);
  }
}

/// A vector of `values`.
template <Element T>
Tensor tensor(std::vector<T> values) {
  const Shape shape{static_cast<std::int64_t>(values.size())};
  return tensor(std::move(values), shape);
}

/// A copy of `values`.
template <class T, std::size_t Extent>
  requires Element<std::remove_const_t<T>>
Tensor tensor(std::span<T, Extent> values, const Shape& shape) {
  return tensor(std::vector<std::remove_const_t<T>>(values.begin(), values.end()), shape);
}

[[nodiscard]] Tensor full(const Shape& shape, Scalar value, TensorOptions options = {});
[[nodiscard]] Tensor zeros(const Shape& shape, TensorOptions options = {});
[[nodiscard]] Tensor ones(const Shape& shape, TensorOptions options = {});
[[nodiscard]] Tensor full_like(const Tensor& other, Scalar value);
[[nodiscard]] Tensor zeros_like(const Tensor& other);
[[nodiscard]] Tensor ones_like(const Tensor& other);

/// 0, 1, ... up to but excluding `end`; int64 by default.
[[nodiscard]] Tensor arange(std::int64_t end, TensorOptions options = {});

}  // namespace hayate
