#pragma once

#include <span>

#include "tape.hpp"

namespace hayate::detail {

/// The calling thread's tape for a device. Tapes are never destroyed, so a pending value can always reach its own.
Tape& tape_for(Device device);

/// Those that the calling thread has used.
std::span<Tape* const> thread_tapes();

/// Synchronises the tape, and throws its data fault or one that a finished thread left unread.
void synchronize_and_check(Tape& tape);

bool flushes_every_op();

}  // namespace hayate::detail
