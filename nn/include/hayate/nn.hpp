// Modules, layers, losses, optimizers and the training loop.
#pragma once

#include "hayate/nn/conv.hpp"
#include "hayate/nn/fit.hpp"
#include "hayate/nn/init.hpp"
#include "hayate/nn/layers.hpp"
#include "hayate/nn/loss.hpp"
#include "hayate/nn/module.hpp"
#include "hayate/nn/moving_average.hpp"
#include "hayate/nn/norm.hpp"
#include "hayate/nn/optimizer.hpp"
#include "hayate/nn/parameter.hpp"
#include "hayate/nn/pool.hpp"
#include "hayate/nn/schedule.hpp"
#include "hayate/nn/sequential.hpp"
#include "hayate/nn/weights.hpp"
