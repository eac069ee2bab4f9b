// The convolutional trainers' networks, for hayate_bench. networks.py has them for everything else.
#pragma once

#include "training.hpp"

namespace bench {

nn::Sequential mnist_cnn();       ///< On [1, 28, 28].
nn::Sequential cifar10_cnn();     ///< On [3, 24, 24].
nn::Sequential cifar10_resnet();  ///< On [3, 32, 32].

}  // namespace bench
