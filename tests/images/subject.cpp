#include "images/subject.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <optional>
#include <utility>

#include "ops/table/input.hpp"
#include "support/catch.hpp"
#include "support/scoped.hpp"

namespace hayate::test {
namespace {

class [[nodiscard]] ScopedAlgorithm {
 public:
  explicit ScopedAlgorithm(const std::string& algorithm) {
    if (const char* value = std::getenv(name)) previous_ = value;
    setenv(name, algorithm.c_str(), 1);
  }
  ~ScopedAlgorithm() { previous_ ? setenv(name, previous_->c_str(), 1) : unsetenv(name); }
  ScopedAlgorithm(const ScopedAlgorithm&) = delete;
  ScopedAlgorithm& operator=(const ScopedAlgorithm&) = delete;

 private:
  static constexpr const char* name = "HAYATE_CONV";
  std::optional<std::string> previous_;
};

// A plan keeps the algorithms that it was made with.
void displace_cached_plans() {
  constexpr std::int64_t cache_size = 256;
  for (std::int64_t width = 1; width <= cache_size; ++width) {
    const Tensor nothing = zeros({0, width}, {.device = subject().device});
    flush();
  }
}

}  // namespace

void for_each_image_trial(int count, const std::function<void(Trial&)>& body) {
  constexpr std::array thread_counts{2, 1, 3, 4, 2, 7};
  const char* factor = std::getenv("HAYATE_TEST_TRIALS");
  count = std::max(count / by_pace(1, 3, 6), 3) * (factor == nullptr ? 1 : std::stoi(factor));
  const Subject tested = subject();
  for (int number = 0; number < count; ++number) {
    const int threads = tested.device.is_cpu() ? thread_counts[number % thread_counts.size()] : 1;
    INFO("trial " << number << " on " << threads << " threads");
    const ScopedThreads scoped(threads);
    if (tested.before_trial) tested.before_trial(number);
    Trial trial(number);
    body(trial);
  }
}

void with_algorithm(const std::string& algorithm, const std::function<void()>& body) {
  const ScopedAlgorithm scoped(algorithm);
  CAPTURE(algorithm);
  displace_cached_plans();
  body();
}

std::string kernel_names(const std::function<void()>& action) {
  flush();
  const Profiler profiler;
  action();
  flush();
  std::string names;
  for (const PlanProfile& plan : profiler.plans()) {
    for (const KernelProfile& kernel : plan.kernels) names += kernel.name + '\n';
  }
  return names;
}

Tensor there(const Tensor& value, DType dtype) { return value.detach().to(dtype).to(subject().device); }

Tensor leaf_there(const Tensor& value, DType dtype) { return there(value, dtype).set_requires_grad(); }

Tensor poisoned(Trial& trial, const Tensor& x, std::int64_t index) {
  std::vector<float> values = x.to_vector<float>();
  values[index] = static_cast<float>(trial.pick({nan, inf, -inf}));
  return tensor(std::move(values), x.shape());
}

std::int64_t pick_channels(Trial& trial) {
  return trial.pick({1, 1, 2, 3, 5, 8, 15, 16, 17, 24, 32, 33, 48, 64, 65, 70, 100, 130});
}

Shape pick_images(Trial& trial, std::int64_t most_elements) {
  const auto side = [&] { return trial.integer(1, trial.pick({1, 4, 9, 9, 14, 14, 40})); };
  while (true) {
    const Shape shape{trial.pick({1, 1, 2, 3, 4, 6, 12, 17, 33}), pick_channels(trial), side(), side()};
    if (shape.numel() <= most_elements) return shape;
  }
}

}  // namespace hayate::test
