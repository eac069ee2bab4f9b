#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

namespace hayate {

/// What Hayate throws. It reads `op: cause`, or `op (layer "name"): cause` from inside a model.
class Error : public std::runtime_error {
 public:
  Error(std::string_view op, std::string_view cause, std::string_view layer = {});

  [[nodiscard]] std::string_view op() const noexcept { return {what(), op_size_}; }
  [[nodiscard]] std::string_view cause() const noexcept { return what() + cause_start_; }
  [[nodiscard]] std::string_view layer() const noexcept;

 private:
  // Places in what(), so that copying an Error cannot throw.
  std::size_t op_size_;
  std::size_t layer_size_;
  std::size_t cause_start_;
};

}  // namespace hayate
