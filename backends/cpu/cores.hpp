#pragma once

#include <optional>
#include <string>

namespace hayate::cpu {

/// The cores that this process may run on, or fewer if its control group's quota allows fewer.
int usable_cores();

/// The tightest CPU quota, in cores rounded up, of the control groups that the file `membership` lists and of their
/// ancestors, in a version 1 or 2 hierarchy mounted at `mount`.
std::optional<int> quota_in_cores(const std::string& membership, const std::string& mount);

}  // namespace hayate::cpu
