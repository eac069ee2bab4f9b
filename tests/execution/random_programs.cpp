// Fusion, layouts and overwriting in place must never show: a random program gives the same answers when each op runs
// by itself.
#include <cstdint>

#include "execution/random_program.hpp"
#include "support/scoped.hpp"

namespace hayate::test {

TEST_CASE("random programs agree with flushing after every op") {
  const std::uint32_t seed = GENERATE(range(0U, 150U));
  CAPTURE(seed);
  const ScopedThreads threads(1 + static_cast<int>(seed % 3));
  const auto fused = RandomProgram(seed).run();
  set_flush_every_op(true);
  const auto plain = RandomProgram(seed).run();
  set_flush_every_op(false);
  require_same_reads(fused, plain);
}

}  // namespace hayate::test
