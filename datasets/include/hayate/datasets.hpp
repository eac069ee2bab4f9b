// Data sets, where they come from, and their batches.
#pragma once

#include "hayate/datasets/catalog.hpp"
#include "hayate/datasets/dataset.hpp"
#include "hayate/datasets/download.hpp"
#include "hayate/datasets/loader.hpp"
#include "hayate/datasets/transforms.hpp"
