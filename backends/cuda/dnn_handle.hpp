// What the backend knows of cuDNN, whether or not it is built with cuDNN's headers.
#pragma once

#include <memory>
#include <mutex>
#include <string>

struct cudnnContext;

namespace hayate::cuda {

/// Loads cuDNN. Throws, naming the cause and the remedy, if it cannot.
std::string dnn_version();

/// One device's handles. A handle serves one thread at a time, and a launch may leave it on a stream that is
/// capturing, so planning has one of its own.
class DnnHandle {
 public:
  /// Held over open() and each use of for_planning().
  std::mutex planning_mutex;

  /// Makes the handles when first called, while their device is current. False if cuDNN is absent or does not support
  /// the device.
  bool open();

  [[nodiscard]] cudnnContext* for_planning() const { return planning_.get(); }
  /// To be used under the Gpu's launch_mutex.
  [[nodiscard]] cudnnContext* for_launches() const { return launches_.get(); }

 private:
  bool is_settled_ = false;
  // Shared pointers, because their type does not name cuDNN's deleter.
  std::shared_ptr<cudnnContext> planning_;
  std::shared_ptr<cudnnContext> launches_;
};

}  // namespace hayate::cuda
