// Hardware as Hayate would describe it, from its makers' specifications.
#pragma once

#include <cstdint>
#include <hayate/cuda.hpp>
#include <utility>
#include <vector>

namespace hayate::test {

constexpr std::int64_t gibibyte = std::int64_t{1} << 30;

inline const DeviceInfo core_i5_7500{"avx2", 4};
inline const DeviceInfo core_i7_6700hq{"avx2", 8};
inline const DeviceInfo gt_1030{"sm_61", 3, "GT 1030", 2 * gibibyte, 1.1e12, 48e9};
inline const DeviceInfo gtx_1070{"sm_61", 15, "GTX 1070", 8 * gibibyte, 6.5e12, 256e9};

inline const CudaProblem some_problem{"its cause", "its remedy"};

inline CudaStatus with_gpus(std::vector<GpuStatus> gpus) {
  return {
      .module_path = "/lib/module.so", .toolkit_version = "12.9", .driver_version = "12.8", .gpus = std::move(gpus)};
}

}  // namespace hayate::test
