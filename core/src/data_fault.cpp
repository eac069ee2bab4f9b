#include "data_fault.hpp"

#include <fmt/format.h>

#include <string>

namespace hayate::detail {

Error error_of(const backend::DataFault& fault) {
  std::string when;
  if (fault.step.number > 0) {
    when = fmt::format(" {} training step {}; no parameter has changed since", fault.step.is_update ? "at" : "after",
                       fault.step.number);
  }
  if (fault.op == backend::Op::check_finite) return {"loss", "not finite" + when};
  const bool is_label = backend::family_of(fault.op) == backend::Family::softmax;
  return {is_label ? "cross_entropy" : "index_select",
          fmt::format("{} {} is outside [0, {}){}", is_label ? "label" : "index", fault.value, fault.limit, when)};
}

}  // namespace hayate::detail
