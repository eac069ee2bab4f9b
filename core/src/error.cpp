#include "hayate/error.hpp"

#include <fmt/format.h>

namespace hayate {
namespace {

constexpr std::string_view before_layer = " (layer \"";

std::string message(std::string_view op, std::string_view cause, std::string_view layer) {
  if (layer.empty()) return fmt::format("{}: {}", op, cause);
  return fmt::format("{}{}{}\"): {}", op, before_layer, layer, cause);
}

}  // namespace

Error::Error(std::string_view op, std::string_view cause, std::string_view layer)
    : std::runtime_error(message(op, cause, layer)),
      op_size_(op.size()),
      layer_size_(layer.size()),
      cause_start_(message(op, "", layer).size()) {}

std::string_view Error::layer() const noexcept {
  if (layer_size_ == 0) return {};
  return {what() + op_size_ + before_layer.size(), layer_size_};
}

}  // namespace hayate
