// Tensors, their ops and their gradients.
#pragma once

#include "hayate/autograd.hpp"
#include "hayate/cuda.hpp"
#include "hayate/execution.hpp"
#include "hayate/ops/conv.hpp"
#include "hayate/ops/creation.hpp"
#include "hayate/ops/crop.hpp"
#include "hayate/ops/elementwise.hpp"
#include "hayate/ops/matmul.hpp"
#include "hayate/ops/norm.hpp"
#include "hayate/ops/pool.hpp"
#include "hayate/ops/random.hpp"
#include "hayate/ops/softmax.hpp"
#include "hayate/ops/update.hpp"
#include "hayate/tensor.hpp"
#include "hayate/timing.hpp"
