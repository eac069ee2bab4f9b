#if HAYATE_CATCH_MAJOR >= 3
#include <catch2/catch_session.hpp>
#else
#define CATCH_CONFIG_RUNNER
#include <catch2/catch.hpp>
#endif

#include <cstdlib>
#include <iostream>

#include "hayate/device.hpp"

int main(int argc, char** argv) {
  // A cap above what the machine has selects other kernels, and passing on those would prove nothing about these.
  const char* wanted = std::getenv("HAYATE_TEST_ISA");  // NOLINT(concurrency-mt-unsafe): no other thread yet
  if (wanted != nullptr && hayate::device_info().instruction_set != wanted) {
    constexpr int skipped = 77;
    std::cout << "Not run: the kernels in use are " << hayate::device_info().instruction_set << ", not " << wanted
              << '\n';
    return skipped;
  }
  return Catch::Session().run(argc, argv);
}
