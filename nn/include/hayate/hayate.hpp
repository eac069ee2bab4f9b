// All of Hayate: tensors, datasets, and neural networks.
#pragma once

#include "hayate/core.hpp"
#include "hayate/datasets.hpp"
#include "hayate/nn.hpp"
