// What every stand-in call shares: one lock, one way to refuse, and handles that are checked.
#pragma once

#include <cuda_runtime_api.h>

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <utility>

#include "control.hpp"

namespace hayate::runner {

/// The one T, never destroyed, since a backend's static destructors still make calls.
template <class T>
T& immortal() {
  static T* const object = new T;
  return *object;
}

inline Control& control() { return *hayate_runner_control(); }
int current_device();
std::unique_lock<std::mutex> lock_runner();

/// Thrown inside a call to end it with `status`.
template <class Status>
struct Refusal {
  Status status;
  const char* reason;  // printed; null where a correct program meets the status too
};

template <class Status>
void require(bool condition, Status status, const char* reason = nullptr) {
  if (!condition) throw Refusal<Status>{status, reason};
}

void report(const char* call, const char* reason);

/// Refuses if there is no device, or a kernel has failed.
void require_working_device();

/// Runs the body of the runtime's function `call` under the lock, and turns a refusal into its status.
cudaError_t runtime_call(const char* call, const std::function<void()>& body);

/// Owns the objects behind one type of handle, so that a null or destroyed handle is refused.
template <class T>
class Handles {
 public:
  static T* create(T object) {
    auto owner = std::make_shared<T>(std::move(object));
    return live().emplace(owner.get(), owner).first->second.get();
  }
  static const std::shared_ptr<T>& owner(const T* handle) {
    const auto found = live().find(handle);
    require(found != live().end(), cudaErrorInvalidResourceHandle, "a handle is null or was destroyed");
    return found->second;
  }
  static T& at(const T* handle) { return *owner(handle); }
  static void destroy(const T* handle) { live().erase(&at(handle)); }
  static auto& live() { return immortal<std::map<const T*, std::shared_ptr<T>>>(); }
};

}  // namespace hayate::runner
