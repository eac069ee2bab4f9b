#pragma once

#include "hayate/backend/backend.hpp"
#include "hayate/error.hpp"

namespace hayate::detail {

/// What the user is told of bad data that a kernel met.
Error error_of(const backend::DataFault& fault);

}  // namespace hayate::detail
