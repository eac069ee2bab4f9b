#include "hayate/datasets/dataset.hpp"

#include <fmt/format.h>

#include <string_view>
#include <utility>

#include "hayate/ops/creation.hpp"
#include "hayate/ops/elementwise.hpp"
#include "hayate/ops/random.hpp"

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

Shape without_batch(const Shape& all) {
  Shape one;
  for (int dim = 1; dim < all.rank(); ++dim) one.push_back(all[dim]);
  return one;
}

// A loader's shuffles take the draws from 0 up.
constexpr std::uint64_t first_draw = std::uint64_t{1} << 63;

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
    : stored_(std::move(stored)),
      sample_shape_(without_batch(stored_.inputs.shape())),
      encoding_(encoding),
      classes_(classes),
      device_(device) {}

std::int64_t Dataset::size() const { return stored_.inputs.size(0); }

Shape Dataset::sample_shape() const { return sample_shape_; }

template <class Change>
Dataset Dataset::mapped(Change change) const {
  Dataset changed = *this;
  changed.stored_ = {change(stored_.inputs), change(stored_.targets)};
  if (is_random()) changed.uniform_ = change(uniform_);
  return changed;
}

Dataset Dataset::slice(std::int64_t start, std::int64_t end) const {
  return mapped([&](const Tensor& rows) { return rows.slice(0, start, end); });
}

Dataset Dataset::take(std::int64_t count) const {
  if (count < 0) throw Error("take", fmt::format("expected a count of at least 0, got {}", count));
  return slice(0, count);
}

Dataset Dataset::to(Device device) const {
  const bool moves = device != storage_device() &&
                     bytes_of(stored_.inputs) + bytes_of(stored_.targets) <= available_memory(device) / 2;
  Dataset there = moves ? mapped([&](const Tensor& rows) { return rows.to(device); }) : *this;
  there.device_ = device;
  return there;
}

Dataset Dataset::transformed(const std::vector<Transform>& transforms) const {
  std::vector<Transform> all = transforms_ ? *transforms_ : std::vector<Transform>{};
  all.insert(all.end(), transforms.begin(), transforms.end());
  std::int64_t draws = 0;
  for (const Transform& transform : all) {
    if (!transform.apply || transform.draws < 0) throw Error("transformed", "expected a function, and 0 or more draws");
    draws += transform.draws;
  }

  Dataset result = *this;
  result.transforms_ = std::make_shared<const std::vector<Transform>>(std::move(all));
  if (draws > 0) result.uniform_ = rand({size(), draws}, 0, first_draw, storage_device());
  // Recorded and dropped, which finds the shape and any error, and computes nothing.
  result.sample_shape_ = without_batch(result.batch(0, 1).inputs.shape());
  return result;
}

Dataset Dataset::redrawn(std::uint64_t seed, std::uint64_t epoch) const {
  Dataset result = *this;
  if (is_random()) result.uniform_ = rand(uniform_.shape(), seed, first_draw + epoch, storage_device());
  return result;
}

Batch Dataset::batch(std::int64_t start, std::int64_t end) const { return slice(start, end).decoded(); }

Batch Dataset::batch(const Tensor& rows) const {
  return mapped([&](const Tensor& all) { return all.index_select(0, rows); }).decoded();
}

Batch Dataset::decoded() const {
  const auto there = [&](const Tensor& rows) { return rows.device() == device_ ? rows : rows.to(device_); };
  Batch batch{there(stored_.inputs), there(stored_.targets)};  // Before pixels grow fourfold.
  if (encoding_ == Encoding::pixels) batch.inputs = batch.inputs.to(float32) / 255;
  if (!transforms_) return batch;

  const Tensor uniform = is_random() ? there(uniform_) : zeros({size(), 0}, {.device = device_});
  for (std::int64_t used = 0; const Transform& transform : *transforms_) {
    batch.inputs = transform.apply(batch.inputs, uniform.slice(1, used, used + transform.draws));
    used += transform.draws;
    if (batch.inputs.dim() == 0 || batch.inputs.size(0) != size()) {
      throw Error("transformed",
                  fmt::format("a transform turned {} samples into shape {}", size(), to_string(batch.inputs.shape())));
    }
  }
  return batch;
}

}  // namespace hayate::datasets
