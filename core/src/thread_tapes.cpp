#include "thread_tapes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "hayate/error.hpp"

namespace hayate::detail {
namespace {

// What threads leave behind. Never destroyed, since threads and static tensors may outlast any destructor.
struct Leftovers {
  std::mutex mutex;
  std::vector<Tape*> tapes;
  std::optional<backend::DataFault> fault;
};

Leftovers& leftovers() {
  static auto* const instance = new Leftovers;
  return *instance;
}

constinit thread_local std::vector<Tape*>* own_tapes = nullptr;

void hand_back(Tape& tape) noexcept {
  std::optional<backend::DataFault> fault;
  try {
    fault = tape.synchronize();
  } catch (const std::exception&) {
    return;  // The values stay pending and throw to whoever reads them; no other thread should record after them.
  }
  tape.release_memory();
  tape.reset();
  const std::lock_guard lock(leftovers().mutex);
  leftovers().tapes.push_back(&tape);
  if (!leftovers().fault) leftovers().fault = fault;
}

struct TapesLifetime {
  ~TapesLifetime() {
    for (Tape* tape : *own_tapes) hand_back(*tape);
    delete std::exchange(own_tapes, nullptr);
  }
};

Tape* reuse_or_make(Device device) {
  {
    const std::lock_guard lock(leftovers().mutex);
    std::vector<Tape*>& tapes = leftovers().tapes;
    if (const auto found = std::ranges::find(tapes, device, &Tape::device); found != tapes.end()) {
      Tape* tape = *found;
      tapes.erase(found);
      return tape;
    }
  }
  return new Tape(device);
}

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

}  // namespace

Tape& tape_for(Device device) {
  for (Tape* tape : thread_tapes()) {
    if (tape->device() == device) return *tape;
  }
  if (own_tapes == nullptr) {
    own_tapes = new std::vector<Tape*>;
    thread_local const TapesLifetime lifetime;
  }
  return *own_tapes->emplace_back(reuse_or_make(device));
}

std::span<Tape* const> thread_tapes() { return own_tapes == nullptr ? std::span<Tape* const>{} : *own_tapes; }

void synchronize_and_check(Tape& tape) {
  std::optional<backend::DataFault> fault = tape.synchronize();
  if (!fault) {
    const std::lock_guard lock(leftovers().mutex);
    fault = std::exchange(leftovers().fault, std::nullopt);
  }
  if (fault) throw error_of(*fault);
}

}  // namespace hayate::detail
