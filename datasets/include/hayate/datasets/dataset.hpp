#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "hayate/datasets/transforms.hpp"
#include "hayate/tensor.hpp"

namespace hayate::datasets {

/// Samples along the first dimension of both tensors.
struct Batch {
  Tensor inputs;
  Tensor targets;
};

/// An immutable sequence of samples, each an input and its target. Copies share their memory.
class Dataset {
 public:
  [[nodiscard]] std::int64_t size() const;
  /// The shape of one input, such as [1, 28, 28], after any transforms.
  [[nodiscard]] Shape sample_shape() const;
  /// How many classes the labels range over, where that is known.
  [[nodiscard]] std::optional<int> classes() const { return classes_; }
  /// Where its batches are.
  [[nodiscard]] Device device() const { return device_; }
  /// Where its samples are kept.
  [[nodiscard]] Device storage_device() const { return stored_.inputs.device(); }

  /// The samples from `start` up to `end`. Negative bounds count from the end, and both are clamped.
  [[nodiscard]] Dataset slice(std::int64_t start, std::int64_t end = INT64_MAX) const;
  /// The first `count` samples, or all if there are fewer.
  [[nodiscard]] Dataset take(std::int64_t count) const;
  /// The same samples, with their batches on `device`. They move there if they take at most half of its free memory.
  /// Otherwise they stay where they are, and each batch is sent while the step before it runs.
  [[nodiscard]] Dataset to(Device device) const;

  /// The same samples, with `transforms` applied in turn to each batch's inputs, after any that it has already.
  [[nodiscard]] Dataset transformed(const std::vector<Transform>& transforms) const;
  /// Whether a transform takes random numbers.
  [[nodiscard]] bool is_random() const { return uniform_.defined(); }
  /// The same with the random numbers of this seed and epoch, as a Loader asks for them. Until then both are 0.
  [[nodiscard]] Dataset redrawn(std::uint64_t seed, std::uint64_t epoch) const;

  /// The samples of `slice(start, end)`, as a model takes them.
  [[nodiscard]] Batch batch(std::int64_t start, std::int64_t end) const;
  /// The samples that `rows` names: a vector of int64 on storage_device().
  [[nodiscard]] Batch batch(const Tensor& rows) const;

 private:
  /// What the stored inputs are.
  enum class Encoding : std::uint8_t { values, pixels };

  Dataset(Batch stored, Encoding encoding, std::optional<int> classes, Device device);
  friend Dataset from_tensors(const Tensor& inputs, const Tensor& targets);
  friend Dataset from_images(const Tensor& pixels, const Tensor& labels, int classes);

  /// With `change` applied to each tensor that has a row for each sample.
  template <class Change>
  [[nodiscard]] Dataset mapped(Change change) const;
  [[nodiscard]] Batch decoded() const;

  Batch stored_;
  std::shared_ptr<const std::vector<Transform>> transforms_;
  Tensor uniform_;  // [samples, all the transforms' draws], if there are any
  Shape sample_shape_;
  Encoding encoding_;
  std::optional<int> classes_;
  Device device_;
};

struct Splits {
  Dataset train;
  Dataset test;
};

/// A snapshot of `inputs` [N, ...] and `targets` [N, ...]. Batches keep their dtypes and values.
[[nodiscard]] Dataset from_tensors(const Tensor& inputs, const Tensor& targets);

/// A snapshot of uint8 `pixels` [N, C, H, W] and integer `labels` [N]. The pixels stay one byte each; batches hold them
/// as float32 divided by 255, and the labels as int64.
[[nodiscard]] Dataset from_images(const Tensor& pixels, const Tensor& labels, int classes);

}  // namespace hayate::datasets
