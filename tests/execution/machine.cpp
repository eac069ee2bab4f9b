// How the CPU backend fits the machine: its cores, other work on them, and its floating-point mode.
#include <sched.h>

#include <chrono>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <limits>
#include <thread>

#include "cpu/contention.hpp"
#include "cpu/cores.hpp"
#include "cpu/stopwatch_choice.hpp"
#include "hayate/core.hpp"
#include "support/catch.hpp"
#include "support/scoped.hpp"

namespace hayate::test {

using namespace std::chrono_literals;

TEST_CASE("a control group's quota limits the cores") {
  const TempFolder folder;
  const auto write = [&](const char* name, const char* text) {
    std::filesystem::create_directories((folder / name).parent_path());
    std::ofstream(folder / name) << text;
  };
  const auto quota = [&] { return cpu::quota_in_cores(folder / "membership", folder / "mount").value_or(0); };
  CHECK(quota() == 0);

  SECTION("version 2, on an ancestor") {
    write("membership", "0::/jobs/ours\n");
    write("mount/jobs/ours/cpu.max", "max 100000\n");
    CHECK(quota() == 0);
    write("mount/jobs/cpu.max", "200000 100000\n");
    CHECK(quota() == 2);
    write("mount/jobs/ours/cpu.max", "50000 100000\n");
    CHECK(quota() == 1);
  }
  SECTION("version 1, in a container") {
    write("membership", "5:cpuset:/docker/abc\n4:cpu,cpuacct:/docker/abc\n");
    write("mount/cpu/cpu.cfs_period_us", "100000\n");
    write("mount/cpu/cpu.cfs_quota_us", "-1\n");
    CHECK(quota() == 0);
    write("mount/cpu/cpu.cfs_quota_us", "200000\n");
    CHECK(quota() == 2);
  }
}

#ifdef __linux__
TEST_CASE("affinity limits the cores") {
  int cores = 0;
  std::thread([&] {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    if (sched_setaffinity(0, sizeof one, &one) == 0) cores = device_info().usable_cores;
  }).join();
  CHECK(cores == 1);
}
#endif

TEST_CASE("the team shrinks under contention, not for a hiccup, and grows back") {
  cpu::ContentionGovernor governor;
  cpu::ContentionGovernor::Clock::time_point now{1h};
  const auto stall = [&](int times) {
    for (int i = 0; i < times; ++i) governor.report(4ms, now += 5ms);
  };
  governor.report(30ms, now += 30ms);
  CHECK(governor.team_size(8, now += 1s) == 8);

  stall(3);
  CHECK(governor.team_size(8, now) == 4);
  stall(3);
  CHECK(governor.team_size(8, now) == 2);
  CHECK(governor.team_size(8, now += 150ms) == 8);

  stall(3);
  CHECK(governor.team_size(8, now += 150ms) == 4);  // the pause has grown
  CHECK(governor.team_size(8, now += 150ms) == 8);
}

TEST_CASE("a plan keeps to the faster way, and notices when that changes") {
  cpu::StopwatchChoice choice;
  for (const int faster : {1, 0, 1}) {
    int fast_runs = 0;
    for (int run = 0; run < 5000; ++run) {
      const bool is_fast = choice.way() == faster;
      fast_runs += is_fast ? 1 : 0;
      choice.report(run % 5 == 0 ? 900us : is_fast ? 40us : 50us);
    }
    CHECK(fast_runs > 4500);
  }
}

TEST_CASE("Adam's moments never become denormal, and the caller's mode is left alone") {
  Tensor weight = ones({64, 64}).set_requires_grad();
  const Tensor x = ones({16, 64});
  AdamState state;
  const bool is_fused = GENERATE(true, false);
  for (int step = 0; step <= 2000; ++step) {
    ((is_fused ? linear(x, weight) : weight).sum() * (step == 0 ? 1 : 0)).backward();
    adam_update(weight, state, {.beta2 = 0.9});
    flush();
  }
  for (const Tensor& moment : {state.exp_avg, state.exp_avg_sq}) {
    int denormals = 0;
    for (const float value : moment.to_vector<float>()) denormals += std::fpclassify(value) == FP_SUBNORMAL ? 1 : 0;
    CHECK(denormals == 0);
    CHECK(moment.max().item<float>() < 1e-36F);
  }
  const volatile float least = std::numeric_limits<float>::min();
  CHECK(least / 2 > 0);
}

}  // namespace hayate::test
