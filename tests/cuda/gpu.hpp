// The GPU under test, which may be the host runner.
#pragma once

#include <functional>

#include "cuda/runner/control.hpp"
#include "hayate/device.hpp"

namespace hayate::test {

/// cuda:0. If it cannot be used, this says why and ends the program with the status of a skipped test.
Device gpu();

/// Null on a real GPU.
runner::Control* runner_control();

/// Runs `body` once on a real GPU, and on the host runner with threads and blocks in each order.
void in_each_order(const std::function<void()>& body);

/// On the host runner, makes `number` choose the order, for tests with trials enough to take turns.
void choose_order(int number);

/// Changes to the host runner's settings last as long as this does.
class ScopedSettings {
 public:
  ScopedSettings() = default;
  ~ScopedSettings() { runner_control()->settings = before_; }
  ScopedSettings(const ScopedSettings&) = delete;
  ScopedSettings& operator=(const ScopedSettings&) = delete;

  runner::Settings* operator->() const { return &runner_control()->settings; }

 private:
  runner::Settings before_ = runner_control()->settings;
};

/// What `action` asks of the host runner.
runner::Counts counts_of(const std::function<void()>& action);

}  // namespace hayate::test
