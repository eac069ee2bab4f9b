#include "hayate/ops/random.hpp"

#include <mutex>
#include <numbers>
#include <numeric>
#include <vector>

#include "hayate/ops/elementwise.hpp"
#include "record.hpp"

namespace hayate {

using namespace detail;

namespace {

#define HAYATE_FORMULA inline
#include "hayate/backend/philox.inc"

struct Draw {
  std::uint64_t seed = 0;
  std::uint64_t number = 0;
};

std::mutex sequence_mutex;
Draw sequence;

Draw next_draw() {
  const std::lock_guard lock(sequence_mutex);
  return {sequence.seed, sequence.number++};
}

std::uint64_t random_bits(Draw draw, std::uint32_t counter) {
  const auto block = philox<std::uint32_t>(counter, 0, draw.number, draw.seed);
  return std::uint64_t{block.w1} << 32 | block.w0;
}

Tensor uniform_float32(const Shape& shape, Device device, Draw draw = next_draw()) {
  return generate(Op::uniform, shape, float32, device,
                  {ScalarWord::of_integer(static_cast<std::int64_t>(draw.seed)),
                   ScalarWord::of_integer(static_cast<std::int64_t>(draw.number))});
}

Tensor uniform(std::string_view op, const Shape& shape, TensorOptions options) {
  check_shape(op, shape);
  const DType dtype = options.dtype.value_or(float32);
  if (!is_floating(dtype)) fail(op, "expected float32 or float64, got {}", dtype);
  Tensor high_bits = uniform_float32(shape, options.device);
  if (dtype == float32) return high_bits;
  const Tensor low_bits = uniform_float32(shape, options.device).to(float64) * uniform_scale;
  return high_bits + low_bits;
}

}  // namespace

void manual_seed(std::uint64_t seed) {
  const std::lock_guard lock(sequence_mutex);
  sequence = {seed, 0};
}

std::uint64_t random_seed() { return random_bits(next_draw(), 0); }

Tensor rand(const Shape& shape, TensorOptions options) { return uniform("rand", shape, options); }

Tensor rand(const Shape& shape, std::uint64_t seed, std::uint64_t draw, Device device) {
  check_shape("rand", shape);
  return uniform_float32(shape, device, {seed, draw});
}

// Box and Muller's transform. The draws are separate statements, since C++ leaves the order of operands open.
Tensor randn(const Shape& shape, TensorOptions options) {
  const Tensor radius = sqrt(-2 * log(1 - uniform("randn", shape, options)));
  const Tensor angle = 2 * std::numbers::pi * uniform("randn", shape, options);
  return radius * cos(angle);
}

Tensor randint(std::int64_t low, std::int64_t high, const Shape& shape, TensorOptions options) {
  const std::uint64_t range = static_cast<std::uint64_t>(high) - static_cast<std::uint64_t>(low);
  if (high <= low || range > std::uint64_t{1} << 32) {
    fail("randint", "expected low < high and a range of at most 2^32, got [{}, {})", low, high);
  }
  if (const int limit = options.dtype == boolean ? 2 : 256;
      options.dtype.value_or(int64) < int64 && (low < 0 || high > limit)) {
    fail("randint", "[{}, {}) does not fit in {}", low, high, options.dtype.value_or(int64));
  }
  const Tensor offsets = (uniform("randint", shape, {float64, options.device}) * range).to(int64);
  return (offsets + low).to(options.dtype.value_or(int64));
}

Tensor randperm(std::int64_t n) {
  const Draw draw = next_draw();
  return randperm(n, draw.seed, draw.number);
}

// Fisher and Yates's shuffle. A fraction of 64 bits times at most 2^31 is biased by under 2^-33.
Tensor randperm(std::int64_t n, std::uint64_t seed, std::uint64_t draw) {
  check_shape("randperm", {n});
  std::vector<std::int64_t> order(static_cast<std::size_t>(n));
  std::iota(order.begin(), order.end(), 0);
  const auto place = [&](std::uint64_t i, std::uint64_t high, std::uint64_t low) {
    if (i < order.size()) std::swap(order[i], order[(high * (i + 1) + (low * (i + 1) >> 32)) >> 32]);
  };
  for (std::uint32_t i = 0; i < order.size(); i += 2) {
    const auto block = philox<std::uint32_t>(i, 0, draw, seed);
    place(i, block.w0, block.w1);
    place(i + 1, block.w2, block.w3);
  }
  return tensor(std::move(order));
}

Tensor dropout(const Tensor& input, double p, bool training) {
  if (!(p >= 0 && p <= 1)) fail("dropout", "expected a probability from 0 to 1, got {}", p);
  if (!training || p == 0) return input.clone();
  check_floating("dropout", input);
  const Tensor scale = full({}, p == 1 ? 0 : 1 / (1 - p), {input.dtype(), input.device()});
  const Tensor kept = uniform_float32(input.shape(), input.device()) >= p;
  return input * where(kept, scale, 0);
}

}  // namespace hayate
