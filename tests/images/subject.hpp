// The device that the tests of this folder run on, and the ways in which they run.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "hayate/core.hpp"
#include "ops/trial.hpp"

namespace hayate::test {

enum class Pace : std::uint8_t { native, sanitized, emulated };

struct Subject {
  Device device;
  Pace pace;
  std::function<void(int)> before_trial{};
};

/// Each program defines it.
Subject subject();

template <class T>
T by_pace(T native, T sanitized, T emulated) {
  const Pace pace = subject().pace;
  return pace == Pace::native ? native : pace == Pace::sanitized ? sanitized : emulated;
}

/// Runs `count` trials, or fewer on a slow device, on 1 to 7 threads in turn. HAYATE_TEST_TRIALS multiplies the count.
void for_each_image_trial(int count, const std::function<void(Trial&)>& body);

/// Runs `body` with HAYATE_CONV set to `algorithm`, and with none of the plans made earlier.
void with_algorithm(const std::string& algorithm, const std::function<void()>& body);

/// The names of the kernels that `action` and a flush run, a line for each.
std::string kernel_names(const std::function<void()>& action);

/// A snapshot on the device under test.
Tensor there(const Tensor& value, DType dtype = float32);
/// The same, collecting a gradient.
Tensor leaf_there(const Tensor& value, DType dtype = float32);

/// With a NaN or an infinity at `index`.
Tensor poisoned(Trial& trial, const Tensor& x, std::int64_t index);

/// Usually at or beside a multiple of a vector's or a panel's width.
std::int64_t pick_channels(Trial& trial);
/// Images that divide between threads in each way, of at most so many elements.
Shape pick_images(Trial& trial, std::int64_t most_elements);

}  // namespace hayate::test
