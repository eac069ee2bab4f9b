// The choice of `--device auto`, on described machines.
#include "trainer/auto_device.hpp"

#include "machines.hpp"
#include "support/catch.hpp"
#include "support/errors.hpp"

namespace hayate::test {
namespace {

using trainer::Choice;
using trainer::Work;

constexpr Work mnist_mlp{.parameters = 101'770, .layers = 2, .batch_size = 32, .steps = 9'375};
constexpr Work mnist_deep_mlp{.parameters = 1'796'010, .layers = 3, .batch_size = 100, .steps = 12'000};

Work with_steps(Work work, std::int64_t steps) {
  work.steps = steps;
  return work;
}

Choice choice_for(const Work& work, const DeviceInfo& cpu, const CudaStatus& cuda) {
  return trainer::fastest_device(work, cpu, cpu.usable_cores, cuda);
}

TEST_CASE("As published, a Core i5 beats a GT 1030 on the small perceptron, however long the run") {
  const Work work = with_steps(mnist_mlp, GENERATE(mnist_mlp.steps, 1'000'000'000));
  const auto [device, reason] = choice_for(work, core_i5_7500, with_gpus({{gt_1030, {}}}));
  CHECK(device.is_cpu());
  CHECK_THAT(reason, Mentions({"estimate", "s on the CPU", "s on the GT 1030"}));
}

TEST_CASE("As published, a GTX 1070 wins the deep network, but a short run does not repay its start") {
  const CudaStatus cuda = with_gpus({{gtx_1070, {}}});
  CHECK(choice_for(mnist_deep_mlp, core_i7_6700hq, cuda).device == Device::cuda(0));
  CHECK(choice_for(with_steps(mnist_deep_mlp, 50), core_i7_6700hq, cuda).device.is_cpu());
}

TEST_CASE("No GPU is fast enough for a step that is all launches") {
  DeviceInfo boundless = gtx_1070;
  boundless.peak_flops = boundless.peak_bytes_per_second = 1e30;
  const Work tiny{.parameters = 100, .layers = 2, .batch_size = 1, .steps = 1'000'000'000};
  CHECK(choice_for(tiny, core_i5_7500, with_gpus({{boundless, {}}})).device.is_cpu());
}

TEST_CASE("Threads and wider vectors speed the CPU up, and threads beyond its cores do not") {
  const auto seconds = [](const DeviceInfo& cpu, int threads) {
    return trainer::seconds_on_cpu(mnist_deep_mlp, cpu, threads);
  };
  CHECK(seconds(core_i5_7500, 4) < seconds(core_i5_7500, 1));
  CHECK(seconds(core_i5_7500, 64) == seconds(core_i5_7500, 4));
  CHECK(seconds({"avx512", 4}, 4) < seconds(core_i5_7500, 4));
  CHECK(seconds({"portable", 4}, 4) > seconds(core_i5_7500, 4));
}

TEST_CASE("Of several GPUs, the first of the fastest that can be used is chosen") {
  const CudaStatus cuda = with_gpus({{gtx_1070, some_problem}, {gt_1030, {}}, {gtx_1070, {}}, {gtx_1070, {}}});
  CHECK(choice_for(mnist_deep_mlp, core_i5_7500, cuda).device == Device::cuda(2));
}

TEST_CASE("A model that a GPU cannot hold stays on the CPU") {
  Work huge = mnist_deep_mlp;
  huge.parameters = gibibyte;
  const auto [device, reason] = choice_for(huge, core_i5_7500, with_gpus({{gtx_1070, {}}}));
  CHECK(device.is_cpu());
  CHECK_THAT(reason, Mentions({"too large", "GTX 1070"}));
}

TEST_CASE("A GPU or a driver that cannot be used is explained, and a machine with neither is not") {
  const CudaStatus old_driver{.driver_version = "11.4", .problem = some_problem};
  for (const CudaStatus& cuda : {with_gpus({{gtx_1070, some_problem}}), old_driver}) {
    const auto [device, reason] = choice_for(mnist_deep_mlp, core_i5_7500, cuda);
    CHECK(device.is_cpu());
    CHECK_THAT(reason, Mentions({"its cause", "its remedy"}));
  }
  const auto [device, reason] = choice_for(mnist_deep_mlp, core_i5_7500, {.problem = some_problem});
  CHECK(device.is_cpu());
  CHECK(reason.empty());
}

}  // namespace
}  // namespace hayate::test
