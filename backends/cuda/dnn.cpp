#include "cuda/dnn.hpp"

#include <fmt/format.h>

#include <cstdio>

#include "cuda/dnn_handle.hpp"
#include "hayate/error.hpp"

namespace hayate::cuda {
namespace {

Dnn load() {
  const VendorLibrary library("cuDNN", HAYATE_CUDNN_LIBRARY,
                              "install cuDNN for this toolkit, or add the folder that holds it to LD_LIBRARY_PATH");
  return {HAYATE_DNN_FUNCTIONS(HAYATE_VENDOR_VALUE)};
}

bool loads() {
  try {
    dnn();
    return true;
  } catch (const Error&) {
    return false;  // Our own kernels do without it, and the survey gives the cause.
  }
}

std::shared_ptr<cudnnContext> make_handle() {
  cudnnHandle_t handle = nullptr;
  if (!is_accepted(dnn().cudnnCreate(&handle), "cudnnCreate")) return nullptr;
  return {handle, DnnDestroy<&Dnn::cudnnDestroy>{}};
}

int property(libraryPropertyType which) {
  int value = 0;
  HAYATE_DNN(cudnnGetProperty, which, &value);
  return value;
}

}  // namespace

const Dnn& dnn() {
  static const Dnn loaded = load();
  return loaded;
}

std::string dnn_version() {
  return fmt::format("{}.{}.{}", property(MAJOR_VERSION), property(MINOR_VERSION), property(PATCH_LEVEL));
}

void check(cudnnStatus_t status, std::string_view call) {
  if (status == CUDNN_STATUS_SUCCESS) return;
  throw Error("CUDA", fmt::format("{} failed: {}", call, dnn().cudnnGetErrorString(status)));
}

void check_cleanup(cudnnStatus_t status) noexcept {
  if (status != CUDNN_STATUS_SUCCESS)
    (void)std::fprintf(stderr, "hayate: cuDNN failed to clean up: status %d\n", status);
}

bool is_accepted(cudnnStatus_t status, std::string_view call) {
#if CUDNN_MAJOR >= 9
  const int category = CUDNN_STATUS_CATEGORY(status);
#else
  const int category = status == CUDNN_STATUS_ARCH_MISMATCH ? CUDNN_STATUS_NOT_SUPPORTED : status;
#endif
  if (category == CUDNN_STATUS_NOT_SUPPORTED || category == CUDNN_STATUS_BAD_PARAM) return false;
  check(status, call);
  return true;
}

bool DnnHandle::open() {
  if (!is_settled_ && loads()) {
    planning_ = make_handle();
    launches_ = make_handle();
  }
  is_settled_ = true;
  return planning_ && launches_;
}

}  // namespace hayate::cuda
