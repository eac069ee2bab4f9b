// Machines on which CUDA cannot be used.
#include <cstdlib>
#include <string>

#include "cuda/gpu.hpp"
#include "hayate/core.hpp"
#include "support/catch.hpp"
#include "support/errors.hpp"

namespace hayate::test {
namespace {

constexpr int insufficient_driver = 35;
constexpr int no_device = 100;

// Of a GPU that no other test opens.
std::string complaint() {
  return error_of([] { device_info(Device::cuda(2)); });
}

}  // namespace

TEST_CASE("a usable GPU is described", "[runner]") {
  const CudaStatus status = cuda_status();
  CHECK(cuda_is_available());
  REQUIRE(status.gpus.size() == 2);
  CHECK(status.driver_version == "13.0");
  CHECK(status.gpus[1].info.instruction_set == "sm_90");
  CHECK(status.gpus[1].info.peak_flops == Approx(67e12).epsilon(0.02));
  CHECK(status.gpus[1].info.peak_bytes_per_second == Approx(3.35e12).epsilon(0.02));
  CHECK_FALSE(cuda_libraries().at(0).problem);
}

TEST_CASE("cuDNN is an optional library, and can be left unloaded", "[runner]") {
  const CudaLibrary last = cuda_libraries().back();
  CHECK(last.name == "cuDNN");
  CHECK(last.is_optional);
  CHECK(last.version.empty() == last.problem.has_value());
  CHECK(cuda_libraries({.with_optional = false}).back().name == "cuBLASLt");
}

TEST_CASE("each reason why there is no GPU to use has its cause and remedy", "[runner]") {
  const ScopedSettings settings;
  settings->device_count = 3;
  SECTION("no driver") {
    settings->device_count_error = insufficient_driver;
    settings->driver_version = 0;
    CHECK_THAT(complaint(), Mentions({"CUDA", "no NVIDIA driver", "cudaErrorInsufficientDriver", "install"}));
    CHECK_FALSE(cuda_is_available());
  }
  SECTION("an old driver") {
    settings->device_count_error = insufficient_driver;
    settings->driver_version = 11040;
    CHECK_THAT(complaint(), Mentions({"driver is too old", "CUDA 11.4", "update the driver"}));
  }
  SECTION("a hidden device") {
    settings->device_count_error = no_device;
    setenv("CUDA_VISIBLE_DEVICES", "-1", 1);  // NOLINT(concurrency-mt-unsafe)
    CHECK_THAT(complaint(), Mentions({"CUDA_VISIBLE_DEVICES=\"-1\" hides", "unset it"}));
    unsetenv("CUDA_VISIBLE_DEVICES");  // NOLINT(concurrency-mt-unsafe)
    CHECK_THAT(complaint(), Mentions({"sees no GPU", "nvidia-smi"}));
  }
  SECTION("an old card") {
    settings->compute_major = 3;
    settings->compute_minor = 7;
    CHECK_THAT(complaint(), Mentions({"sm_37", "too old for CUDA", "sm_50 on"}));
    CHECK_FALSE(cuda_is_available());
  }
  SECTION("kernels built for other cards") {
    settings->no_kernel_image = true;
    CHECK_THAT(complaint(), Mentions({"kernels do not load", "CMAKE_CUDA_ARCHITECTURES=90"}));
  }
}

}  // namespace hayate::test
