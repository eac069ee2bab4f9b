#pragma once

#include "hayate/backend/backend.hpp"

namespace hayate::cpu {

backend::Backend& cpu_backend();

}  // namespace hayate::cpu
