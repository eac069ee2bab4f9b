#include "hayate/dtype.hpp"

#include <array>
#include <ostream>

namespace hayate {

std::string_view to_string(DType dtype) {
  constexpr std::array names{"bool", "uint8", "int64", "float32", "float64"};
  return names.at(static_cast<std::size_t>(dtype));
}

std::ostream& operator<<(std::ostream& out, DType dtype) { return out << to_string(dtype); }

}  // namespace hayate
