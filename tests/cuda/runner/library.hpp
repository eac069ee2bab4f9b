// What the stand-ins for the vendor's libraries share.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <functional>

#include "api.hpp"

namespace hayate::runner {

/// Runs the body of a library's function `call` under the lock, and turns a refusal into its status, or into
/// `runtime_failure` if the refusal is the runtime's.
template <auto runtime_failure, class Status = decltype(runtime_failure)>
Status library_call(const char* call, const std::function<void()>& body) {
  const auto lock = lock_runner();
  try {
    require_working_device();
    body();
    return Status{};
  } catch (const Refusal<Status>& refusal) {
    report(call, refusal.reason);
    return refusal.status;
  } catch (const Refusal<cudaError_t>& refusal) {
    report(call, refusal.reason);
    return runtime_failure;
  }
}

/// To the nearest value with ten bits of mantissa.
inline float round_to_tf32(float value) {
  if (!std::isfinite(value)) return value;
  return std::bit_cast<float>((std::bit_cast<std::uint32_t>(value) + 0x1000U) & ~0x1FFFU);
}

}  // namespace hayate::runner
