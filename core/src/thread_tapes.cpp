#include "thread_tapes.hpp"

#include <algorithm>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "data_fault.hpp"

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
    fault = tape.take_fault();
  } catch (const std::exception&) {
    return;  // The values that were lost throw to whoever reads them. No other thread should inherit the tape's state.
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
  std::optional<backend::DataFault> fault = tape.take_fault();
  if (!fault) {
    const std::lock_guard lock(leftovers().mutex);
    fault = std::exchange(leftovers().fault, std::nullopt);
  }
  if (fault) throw error_of(*fault);
}

}  // namespace hayate::detail
