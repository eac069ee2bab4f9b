// Makes the GPU the subject of the tests in ../images.
#include "cuda/gpu.hpp"
#include "images/subject.hpp"

namespace hayate::test {

Subject subject() {
  const Device device = gpu();
  return {.device = device,
          .pace = runner_control() == nullptr ? Pace::native : Pace::emulated,
          .before_trial = choose_order};
}

}  // namespace hayate::test
