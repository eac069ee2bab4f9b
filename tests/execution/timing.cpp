#include <cmath>
#include <nlohmann/json.hpp>
#include <sstream>
#include <stdexcept>

#include "hayate/core.hpp"
#include "support/catch.hpp"
#include "support/errors.hpp"

namespace hayate::test {
namespace {

auto make_step(Device device) {
  const Tensor images = rand({2, 3, 8, 8}, {.device = device}).set_requires_grad();
  const Tensor filters = rand({4, 3, 3, 3}, {.device = device}).set_requires_grad();
  return [=] { conv2d(images, filters).sum().backward(); };
}

}  // namespace

TEST_CASE("time_steps gives each device's repeats, arithmetic and kernels") {
  const std::vector<Timing> timings = time_steps(make_step, {{Device{}, Device::cuda(99), Device{}}, 3, 0.001});
  REQUIRE(timings.size() == 3);
  CHECK_THAT(timings[1].error, Mentions({"cuda:99"}));
  CHECK(std::isnan(timings[1].median_ms()));
  const Timing& timing = timings[2];
  CHECK(timing.error.empty());
  CHECK(timing.device == "cpu");
  CHECK(timing.step_ms.size() == 3);
  CHECK(timing.median_ms() > 0);
  CHECK(std::round(timing.flop_per_step) == 3 * 2 * (2 * 4 * 6 * 6) * 27);

  std::ostringstream table;
  table << timing << timings[1];
  CHECK_THAT(table.str(), Mentions({"cpu: ", "ms a step", "conv_weight_gradient", "cuda:99: failed"}));
  CHECK_THROWS_AS(time_steps(make_step, {{Device{}}, 0}), Error);
}

TEST_CASE("a median of an even count is between the middle two") {
  CHECK(Timing{.device = "cpu", .step_ms = {9, 1, 2, 4}}.median_ms() == 3);
  CHECK(Timing{.device = "cpu", .step_ms = {9, 1, 2}}.median_ms() == 2);
}

TEST_CASE("a Chrome trace has a track for each device, with its kernels end to end") {
  std::stringstream trace;
  write_chrome_trace(trace, {{.device = "cpu", .kernels = {{"a [2]", 0.5}, {"b", 0.25}}}, {.device = "cuda:0"}});
  const nlohmann::json events = nlohmann::json::parse(trace).at("traceEvents");
  REQUIRE(events.size() == 4);
  CHECK(events[2] == nlohmann::json{{"ph", "X"}, {"pid", 1}, {"tid", 1}, {"name", "b"}, {"ts", 5e5}, {"dur", 2.5e5}});
  CHECK(events[3].at("args").at("name") == "cuda:0");
}

}  // namespace hayate::test
