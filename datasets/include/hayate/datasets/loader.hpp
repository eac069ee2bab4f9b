#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>

#include "hayate/datasets/dataset.hpp"

namespace hayate::datasets {

struct LoaderOptions {
  std::int64_t batch_size = 1;
  bool shuffle = false;                 ///< A new order for each epoch.
  bool drop_last = false;               ///< Leave out a last batch that would be short.
  std::optional<Device> device{};       ///< Of the batches, as by Dataset::to(). By default, the data set's.
  std::optional<std::uint64_t> seed{};  ///< Of shuffles and transforms. By default random_seed(), at construction.
};

/// A data set as a range of batches: `for (auto [x, y] : loader)` is one epoch.
class Loader {
 public:
  /// A place in one epoch. It holds no batch, so a batch that only the next op reads need never be stored.
  class Iterator {
   public:
    using value_type = Batch;
    using difference_type = std::ptrdiff_t;

    [[nodiscard]] Batch operator*() const;
    /// Flushes, so that a loop without step() does not pile up work.
    Iterator& operator++();
    void operator++(int) { ++*this; }
    [[nodiscard]] bool operator==(std::default_sentinel_t /*end*/) const { return index_ == loader_->size(); }

   private:
    friend class Loader;
    Iterator(const Loader& loader, Dataset dataset, Tensor order);

    const Loader* loader_;
    Dataset dataset_;  // With this epoch's random numbers.
    Tensor order_;     // Undefined unless shuffling.
    std::int64_t index_ = 0;
  };

  explicit Loader(const Dataset& dataset, const LoaderOptions& options = {});

  /// Batches per epoch.
  [[nodiscard]] std::int64_t size() const { return size_; }
  [[nodiscard]] const Dataset& dataset() const { return dataset_; }

  /// Starts the next epoch, whose order and transforms depend only on the seed and on how many came before.
  [[nodiscard]] Iterator begin();
  [[nodiscard]] static std::default_sentinel_t end() { return {}; }

 private:
  Dataset dataset_;
  std::int64_t batch_size_;
  std::int64_t size_;
  bool shuffles_;
  std::uint64_t seed_;
  std::uint64_t next_epoch_ = 0;
};

}  // namespace hayate::datasets
