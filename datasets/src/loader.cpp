#include "hayate/datasets/loader.hpp"

#include <string>
#include <utility>

#include "hayate/execution.hpp"
#include "hayate/ops/random.hpp"

namespace hayate::datasets {
namespace {

std::int64_t count_batches(std::int64_t samples, const LoaderOptions& options) {
  if (options.batch_size < 1) {
    throw Error("Loader", "expected a batch_size of at least 1, got " + std::to_string(options.batch_size));
  }
  const bool short_batch = !options.drop_last && samples % options.batch_size != 0;
  return samples / options.batch_size + (short_batch ? 1 : 0);
}

// A loader that does not need a draw takes none, so adding an evaluation leaves the run's other random numbers alone.
std::optional<std::uint64_t> shuffle_seed(const LoaderOptions& options) {
  if (!options.shuffle) return std::nullopt;
  return options.seed ? *options.seed : random_seed();
}

}  // namespace

Loader::Loader(const Dataset& dataset, const LoaderOptions& options)
    : dataset_(options.device ? dataset.to(*options.device) : dataset),
      batch_size_(options.batch_size),
      size_(count_batches(dataset.size(), options)),
      shuffle_seed_(shuffle_seed(options)) {}

Loader::Iterator Loader::begin() {
  Tensor order;
  if (shuffle_seed_) order = randperm(dataset_.size(), *shuffle_seed_, next_epoch_).to(dataset_.storage_device());
  ++next_epoch_;
  // With nothing left pending, the first step has the same plan as the rest.
  flush();
  return {*this, std::move(order)};
}

Loader::Iterator::Iterator(const Loader& loader, Tensor order) : loader_(&loader), order_(std::move(order)) {}

Batch Loader::Iterator::operator*() const {
  const std::int64_t start = index_ * loader_->batch_size_;
  const std::int64_t end = start + loader_->batch_size_;
  const Dataset& dataset = loader_->dataset_;
  return order_.defined() ? dataset.batch(order_.slice(0, start, end)) : dataset.batch(start, end);
}

Loader::Iterator& Loader::Iterator::operator++() {
  flush();
  ++index_;
  return *this;
}

}  // namespace hayate::datasets
