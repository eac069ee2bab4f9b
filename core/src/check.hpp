// Argument checks that several ops share.
#pragma once

#include <fmt/format.h>

#include <bitset>
#include <string_view>
#include <utility>

#include "hayate/tensor.hpp"

namespace hayate::detail {

template <class T>
struct FormatsAsString : fmt::formatter<fmt::string_view> {
  auto format(const T& value, fmt::format_context& context) const {
    return fmt::formatter<fmt::string_view>::format(to_string(value), context);
  }
};

}  // namespace hayate::detail

template <>
struct fmt::formatter<hayate::Shape> : hayate::detail::FormatsAsString<hayate::Shape> {};
template <>
struct fmt::formatter<hayate::DType> : hayate::detail::FormatsAsString<hayate::DType> {};
template <>
struct fmt::formatter<hayate::Device> : hayate::detail::FormatsAsString<hayate::Device> {};

namespace hayate::detail {

template <class... Args>
[[noreturn, gnu::cold, gnu::noinline]] void fail(std::string_view op, fmt::format_string<Args...> cause,
                                                 Args&&... args) {
  throw Error(op, fmt::format(cause, std::forward<Args>(args)...));
}

/// `dim` counted from the front. As in PyTorch, a scalar takes 0 and -1.
int checked_dim(std::string_view op, std::int64_t dim, const Shape& shape);

/// The set that `dims` names. Naming none means all, as in PyTorch.
std::bitset<max_rank> checked_dims(std::string_view op, const Dims& dims, const Shape& shape);

/// Refuses negative sizes and more than max_elements.
void check_shape(std::string_view op, const Shape& shape);
void check_floating(std::string_view op, const Tensor& tensor);
void check_same_device(std::string_view op, const Tensor& a, const Tensor& b);
/// Both floating, of one dtype, on one device.
void check_alike(std::string_view op, const Tensor& a, const Tensor& b);

Shape broadcast(std::string_view op, const Shape& a, const Shape& b);

}  // namespace hayate::detail
