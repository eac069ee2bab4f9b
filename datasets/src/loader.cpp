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
std::uint64_t seed_for(const Dataset& dataset, const LoaderOptions& options) {
  if (!options.shuffle && !dataset.is_random()) return 0;
  return options.seed ? *options.seed : random_seed();
}

}  // namespace

Loader::Loader(const Dataset& dataset, const LoaderOptions& options)
    : dataset_(options.device ? dataset.to(*options.device) : dataset),
      batch_size_(options.batch_size),
      size_(count_batches(dataset.size(), options)),
      shuffles_(options.shuffle),
      seed_(seed_for(dataset, options)) {}

Loader::Iterator Loader::begin() {
  Tensor order;
  if (shuffles_) order = randperm(dataset_.size(), seed_, next_epoch_).to(dataset_.storage_device());
  Dataset of_epoch = dataset_.redrawn(seed_, next_epoch_++);
  // With nothing left pending, the first step has the same plan as the rest.
  flush();
  return {*this, std::move(of_epoch), std::move(order)};
}

Loader::Iterator::Iterator(const Loader& loader, Dataset dataset, Tensor order)
    : loader_(&loader), dataset_(std::move(dataset)), order_(std::move(order)) {}

Batch Loader::Iterator::operator*() const {
  const std::int64_t start = index_ * loader_->batch_size_;
  const std::int64_t end = start + loader_->batch_size_;
  return order_.defined() ? dataset_.batch(order_.slice(0, start, end)) : dataset_.batch(start, end);
}

Loader::Iterator& Loader::Iterator::operator++() {
  flush();
  ++index_;
  return *this;
}

}  // namespace hayate::datasets
