#pragma once

namespace hayate {

/// Whether ops on this thread build a graph for backward().
bool is_grad_enabled();

/// While one exists, ops on this thread build no graph.
class [[nodiscard]] NoGrad {
 public:
  NoGrad();
  ~NoGrad();
  NoGrad(const NoGrad&) = delete;
  NoGrad& operator=(const NoGrad&) = delete;

 private:
  bool was_enabled_;
};

}  // namespace hayate
