#include "hayate/datasets/dataset.hpp"

#include <fmt/format.h>

#include <string_view>
#include <utility>

#include "hayate/ops/elementwise.hpp"

namespace hayate::datasets {
namespace {

Batch snapshot(std::string_view op, const Tensor& inputs, const Tensor& targets) {
  if (!inputs.defined() || !targets.defined()) throw Error(op, "expected two tensors, got an undefined one");
  if (inputs.dim() == 0 || targets.dim() == 0 || inputs.size(0) != targets.size(0)) {
    throw Error(op, fmt::format("expected one target for each input along dimension 0, got shapes {} and {}",
                                to_string(inputs.shape()), to_string(targets.shape())));
  }
  if (inputs.device() != targets.device()) {
    throw Error(op, fmt::format("expected both tensors on one device, got {} and {}", to_string(inputs.device()),
                                to_string(targets.device())));
  }
  return {inputs.detach(), targets.detach()};
}

std::int64_t bytes_of(const Tensor& tensor) {
  return tensor.numel() * static_cast<std::int64_t>(size_of(tensor.dtype()));
}

Batch moved(const Batch& batch, Device device) { return {batch.inputs.to(device), batch.targets.to(device)}; }

}  // namespace

Dataset from_tensors(const Tensor& inputs, const Tensor& targets) {
  return {snapshot("from_tensors", inputs, targets), Dataset::Encoding::values, std::nullopt, inputs.device()};
}

Dataset from_images(const Tensor& pixels, const Tensor& labels, int classes) {
  constexpr std::string_view op = "from_images";
  Batch stored = snapshot(op, pixels, labels);
  if (pixels.dtype() != uint8 || pixels.dim() != 4) {
    throw Error(op, fmt::format("expected uint8 pixels [N, C, H, W], got {} {}", to_string(pixels.dtype()),
                                to_string(pixels.shape())));
  }
  if (is_floating(labels.dtype()) || labels.dim() != 1) {
    throw Error(op, fmt::format("expected integer labels [N], got {} {}", to_string(labels.dtype()),
                                to_string(labels.shape())));
  }
  if (classes < 1) throw Error(op, fmt::format("expected at least 1 class, got {}", classes));
  stored.targets = stored.targets.to(int64);
  if (labels.numel() > 0) {
    for (const Tensor& extreme : {stored.targets.min(), stored.targets.max()}) {
      if (const auto label = extreme.item<std::int64_t>(); label < 0 || label >= classes) {
        throw Error(op, fmt::format("label {} is outside [0, {})", label, classes));
      }
    }
  }
  return {std::move(stored), Dataset::Encoding::pixels, classes, pixels.device()};
}

Dataset::Dataset(Batch stored, Encoding encoding, std::optional<int> classes, Device device)
    : stored_(std::move(stored)), encoding_(encoding), classes_(classes), device_(device) {}

std::int64_t Dataset::size() const { return stored_.inputs.size(0); }

Shape Dataset::sample_shape() const {
  const Shape all = stored_.inputs.shape();
  Shape one;
  for (int dim = 1; dim < all.rank(); ++dim) one.push_back(all[dim]);
  return one;
}

Dataset Dataset::slice(std::int64_t start, std::int64_t end) const {
  return {stored_range(start, end), encoding_, classes_, device_};
}

Dataset Dataset::take(std::int64_t count) const {
  if (count < 0) throw Error("take", fmt::format("expected a count of at least 0, got {}", count));
  return slice(0, count);
}

Dataset Dataset::to(Device device) const {
  const bool moves = device != storage_device() &&
                     bytes_of(stored_.inputs) + bytes_of(stored_.targets) <= available_memory(device) / 2;
  return {moves ? moved(stored_, device) : stored_, encoding_, classes_, device};
}

Batch Dataset::batch(std::int64_t start, std::int64_t end) const { return decode(stored_range(start, end)); }

Batch Dataset::batch(const Tensor& rows) const {
  return decode({stored_.inputs.index_select(0, rows), stored_.targets.index_select(0, rows)});
}

Batch Dataset::stored_range(std::int64_t start, std::int64_t end) const {
  return {stored_.inputs.slice(0, start, end), stored_.targets.slice(0, start, end)};
}

Batch Dataset::decode(Batch stored) const {
  if (device_ != storage_device()) stored = moved(stored, device_);  // Before pixels grow fourfold.
  if (encoding_ == Encoding::pixels) stored.inputs = stored.inputs.to(float32) / 255;
  return stored;
}

}  // namespace hayate::datasets
