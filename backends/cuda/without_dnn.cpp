// In place of dnn.cpp and library_conv.cpp, where the build finds no cuDNN.
#include "cuda/library_conv.hpp"
#include "hayate/error.hpp"

namespace hayate::cuda {

std::string dnn_version() {
  throw Error("CUDA", "the module was built without cuDNN; install cuDNN with its headers, and build Hayate again");
}

bool try_library_conv(const planner::Primitive& /*primitive*/, DnnHandle& /*dnn*/, bool /*allow_tf32*/,
                      bool /*allow_winograd*/, TaskBuilder& /*tasks*/) {
  return false;
}

}  // namespace hayate::cuda
