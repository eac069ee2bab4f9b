// A kernel on images is a stage: it can run on any few of them, so that consecutive ones can pass those on in cache.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "cpu/kernels/finish.hpp"
#include "cpu/task.hpp"

namespace hayate::cpu {

class Lookahead;

/// A storage with a part for each image.
struct Batched {
  StorageId storage;
  Index image_bytes;
  Index slot_bytes = 0;  ///< If not 0, each slot has room only for the images that it is working on.
};

/// One call's part of a stage.
struct Share {
  /// Images and units count from the first of this call's. Null for no storage.
  template <class T>
  [[nodiscard]] T* at(StorageId storage) const {
    if (storage == planner::no_storage) return nullptr;
    auto* data = frame.at<std::byte>(storage);
    if (const auto found = std::ranges::find(batched, storage, &Batched::storage); found != batched.end()) {
      data += found->slot_bytes > 0 ? slot * found->slot_bytes : first_image * found->image_bytes;
    }
    return reinterpret_cast<T*>(data);
  }

  const Frame& frame;
  std::span<const Batched> batched;
  Index first_image = 0;
  int slot = 0;  ///< Which of the ranges of units, each with sums of its own.
  Range units{};
  Part slice{};          ///< Of the output channels' panels.
  bool is_first = true;  ///< In its slot, whose sums it must therefore set, and not add to.
  std::byte* workspace = nullptr;
  std::byte* sums = nullptr;
  Finisher finish{};
  Lookahead* lookahead = nullptr;  ///< For a stage to advance while it multiplies.
};

/// Every slot's sums, once all are done.
struct SlotSums {
  template <class T>
  [[nodiscard]] const T* of(int slot) const {
    return reinterpret_cast<const T*>(data + slot * slot_bytes);
  }

  const std::byte* data;
  Index slot_bytes;
  int slots;
};

struct Stage {
  Index units_per_image = 1;
  double cycles = 0;
  double idle_memory_cycles = 0;  ///< Those in which it advances the lookahead.
  Index least_images = 1;         ///< That a call needs to be efficient.
  Index panels = 1;               ///< The most slices that it can have.
  Index weight_bytes = 0;         ///< That each slot goes through, unless sliced.
  Index workspace_bytes = 0;
  Index sums_bytes = 0;
  std::function<void(const Share&)> run{};

  /// Before any call: packs the weights, which are the primitive's second input, into `packed`.
  struct Packing {
    Work work;
    StorageId packed;
    Task::Body run;
  };
  std::optional<Packing> packing{};

  /// After all calls: makes the results from the sums.
  struct Total {
    Work work;
    std::function<void(const Frame&, const SlotSums&, Part)> run;
  };
  std::optional<Total> total{};
};

}  // namespace hayate::cpu
