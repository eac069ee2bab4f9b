// The images that --data and --dataset name.
#pragma once

#include <hayate/datasets/dataset.hpp>
#include <string>
#include <vector>

#include "trainer.hpp"

namespace trainer {

/// As in `MNIST-like images [1, 28, 28]`.
std::string describe(Images images);

/// The names of the data sets that a trainer of `images` can use.
std::vector<std::string> fitting_names(Images images);

hayate::datasets::Splits data_at(const std::string& path, Images images);
/// `name` is one of fitting_names().
hayate::datasets::Splits data_named(const std::string& name, Images images);

}  // namespace trainer
