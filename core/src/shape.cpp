#include "hayate/shape.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ostream>

#include "hayate/error.hpp"

namespace hayate {

void Shape::refuse_rank() { throw Error("shape", fmt::format("a tensor has at most {} dimensions", max_rank)); }

void Shape::refuse_size(std::int64_t size) {
  throw Error("shape", fmt::format("size {} is past the limit of {} elements", size, max_elements));
}

std::string to_string(const Shape& shape) { return fmt::format("[{}]", fmt::join(shape.begin(), shape.end(), ", ")); }

std::ostream& operator<<(std::ostream& out, const Shape& shape) { return out << to_string(shape); }

}  // namespace hayate
