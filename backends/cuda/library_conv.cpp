// These are cuDNN's legacy calls. Version 9 deprecates them for its graphs, whose gain is fusion, and we ask for none.
// They are the same in version 8, and say all that we need: an algorithm's determinism, and which arithmetic it may
// use.
#include "cuda/library_conv.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>
#include <span>

#include "cuda/dnn_passes.hpp"
#include "planner/images.hpp"

namespace hayate::cuda {
namespace {

constexpr std::size_t max_workspace_bytes = std::size_t{256} << 20;
constexpr int max_offers = 32;  // Each algorithm may be offered once for each math type.
constexpr float one = 1;
constexpr float zero = 0;

auto describe_images(int images, int channels, int rows, int columns) {
  cudnnTensorDescriptor_t tensor = nullptr;
  HAYATE_DNN(cudnnCreateTensorDescriptor, &tensor);
  decltype(ConvDescriptors::images) owned(tensor);
  HAYATE_DNN(cudnnSetTensor4dDescriptor, tensor, CUDNN_TENSOR_NHWC, CUDNN_DATA_FLOAT, images, channels, rows, columns);
  return owned;
}

auto describe_filters(const planner::Sliding& sliding) {
  cudnnFilterDescriptor_t filters = nullptr;
  HAYATE_DNN(cudnnCreateFilterDescriptor, &filters);
  decltype(ConvDescriptors::filters) owned(filters);
  HAYATE_DNN(cudnnSetFilter4dDescriptor, filters, CUDNN_DATA_FLOAT, CUDNN_TENSOR_NHWC, sliding.out_channels,
             sliding.in_channels / sliding.groups, sliding.rows.kernel, sliding.columns.kernel);
  return owned;
}

auto describe_convolution(const planner::Sliding& sliding, bool allow_tf32) {
  cudnnConvolutionDescriptor_t convolution = nullptr;
  HAYATE_DNN(cudnnCreateConvolutionDescriptor, &convolution);
  decltype(ConvDescriptors::convolution) owned(convolution);
  const planner::Slide& rows = sliding.rows;
  const planner::Slide& columns = sliding.columns;
  HAYATE_DNN(cudnnSetConvolution2dDescriptor, convolution, rows.padding, columns.padding, rows.stride, columns.stride,
             rows.dilation, columns.dilation, CUDNN_CROSS_CORRELATION, CUDNN_DATA_FLOAT);
  HAYATE_DNN(cudnnSetConvolutionGroupCount, convolution, sliding.groups);
  // The default permits TF32, and no narrower type.
  HAYATE_DNN(cudnnSetConvolutionMathType, convolution, allow_tf32 ? CUDNN_DEFAULT_MATH : CUDNN_FMA_MATH);
  return owned;
}

ConvDescriptors describe(const planner::Sliding& sliding, bool allow_tf32) {
  return {describe_images(sliding.images, sliding.in_channels, sliding.rows.inputs, sliding.columns.inputs),
          describe_filters(sliding),
          describe_images(sliding.images, sliding.out_channels, sliding.rows.outputs, sliding.columns.outputs),
          describe_convolution(sliding, allow_tf32)};
}

template <class Pass>
struct Choice {
  Pass::Algorithm algorithm;
  std::size_t workspace_bytes;
};

template <class Pass>
bool is_sound(const typename Pass::Offer& offer, bool allow_tf32, bool allow_winograd) {
  const bool needs_tensor_cores = offer.mathType != CUDNN_DEFAULT_MATH && offer.mathType != CUDNN_FMA_MATH;
  return offer.status == CUDNN_STATUS_SUCCESS && offer.determinism == CUDNN_DETERMINISTIC &&
         (allow_tf32 || !needs_tensor_cores) &&
         (std::ranges::count(Pass::plain, offer.algo) > 0 || (allow_winograd && offer.algo == Pass::winograd));
}

// The heuristic only ranks the algorithms. It tries math types of its own, so whether one runs with ours, and in what
// workspace, is asked separately.
template <class Pass>
std::optional<Choice<Pass>> choose(cudnnHandle_t handle, const ConvDescriptors& descriptors, bool allow_tf32,
                                   bool allow_winograd) {
  const auto [first, second, result] = Pass::operands(descriptors);
  cudnnConvolutionDescriptor_t convolution = descriptors.convolution.get();
  const std::string call = fmt::format("the choice of an algorithm for {}", Pass::name);

  std::array<typename Pass::Offer, max_offers> offers{};
  int count = 0;
  const cudnnStatus_t ranked =
      (dnn().*Pass::heuristic)(handle, first, second, convolution, result, max_offers, &count, offers.data());
  if (!is_accepted(ranked, call)) return std::nullopt;
  for (const auto& offer : std::span(offers).first(count)) {
    if (!is_sound<Pass>(offer, allow_tf32, allow_winograd)) continue;
    std::size_t bytes = 0;
    const cudnnStatus_t sized =
        (dnn().*Pass::workspace_size)(handle, first, second, convolution, result, offer.algo, &bytes);
    if (is_accepted(sized, call) && bytes <= max_workspace_bytes) return Choice<Pass>{offer.algo, bytes};
  }
  return std::nullopt;
}

struct Storages {
  StorageId first;
  StorageId second;
  StorageId result;
  StorageId workspace;
};

template <class Pass>
class LibraryConv final : public LibraryCall {
 public:
  LibraryConv(cudnnHandle_t handle, ConvDescriptors descriptors, const Choice<Pass>& choice, const Storages& storages)
      : handle_(handle), descriptors_(std::move(descriptors)), choice_(choice), storages_(storages) {}

  [[nodiscard]] std::vector<StorageId> used_storages() const override {
    return {storages_.first, storages_.second, storages_.result, storages_.workspace};
  }

  void launch(std::span<void* const> addresses, cudaStream_t stream) const override {
    const auto [first, second, result] = Pass::operands(descriptors_);
    void* workspace = storages_.workspace == no_storage ? nullptr : addresses[storages_.workspace];
    HAYATE_DNN(cudnnSetStream, handle_, stream);
    check((dnn().*Pass::run)(handle_, &one, first, addresses[storages_.first], second, addresses[storages_.second],
                             descriptors_.convolution.get(), choice_.algorithm, workspace, choice_.workspace_bytes,
                             &zero, result, addresses[storages_.result]),
          Pass::name);
  }

 private:
  cudnnHandle_t handle_;
  ConvDescriptors descriptors_;
  Choice<Pass> choice_;
  Storages storages_;
};

template <class Pass>
bool try_pass(const planner::Primitive& primitive, const DnnHandle& handles, bool allow_tf32, bool allow_winograd,
              TaskBuilder& tasks) {
  ConvDescriptors descriptors = describe(planner::sliding_of(primitive), allow_tf32);
  const auto choice = choose<Pass>(handles.for_planning(), descriptors, allow_tf32, allow_winograd);
  if (!choice) return false;

  const auto workspace_bytes = static_cast<Index>(choice->workspace_bytes);
  const Storages storages{.first = primitive.inputs[Pass::first_input].storage,
                          .second = primitive.inputs[1 - Pass::first_input].storage,
                          .result = primitive.output.storage,
                          .workspace = workspace_bytes > 0 ? tasks.scratch(workspace_bytes) : no_storage};
  Task& task = tasks.add();
  task.name = "cuDNN for " + task.name;
  task.call = std::make_shared<LibraryConv<Pass>>(handles.for_launches(), std::move(descriptors), *choice, storages);
  task.reads = {storages.first, storages.second};
  task.writes = {storages.result, storages.workspace};
  std::erase(task.writes, no_storage);
  return true;
}

}  // namespace

bool try_library_conv(const planner::Primitive& primitive, DnnHandle& dnn, bool allow_tf32, bool allow_winograd,
                      TaskBuilder& tasks) {
  const Op op = primitive.node.op;
  const bool is_through_pool = op == Op::conv_weight_gradient && primitive.inputs.size() > 2;
  if (primitive.output.dtype != float32 || is_through_pool) return false;

  const std::lock_guard lock(dnn.planning_mutex);
  if (!dnn.open()) return false;
  const auto attempt = op == Op::conv                  ? try_pass<ForwardPass>
                       : op == Op::conv_input_gradient ? try_pass<InputGradientPass>
                                                       : try_pass<WeightGradientPass>;
  return attempt(primitive, dnn, allow_tf32, allow_winograd, tasks);
}

}  // namespace hayate::cuda
