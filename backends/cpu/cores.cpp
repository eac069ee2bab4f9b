#include "cpu/cores.hpp"

#include <omp.h>

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <locale>

namespace hayate::cpu {
namespace {

// The number at `place` in a file, or 0 where there is none, as for "max".
std::int64_t number_in(const std::string& path, int place = 0) {
  std::ifstream file(path);
  file.imbue(std::locale::classic());
  std::int64_t number = 0;
  for (int i = 0; i <= place; ++i) file >> number;
  return file ? number : 0;
}

std::optional<int> quota_of(const std::string& folder, bool is_version_2) {
  const std::int64_t quota = number_in(folder + (is_version_2 ? "/cpu.max" : "/cpu.cfs_quota_us"));
  const std::int64_t period =
      is_version_2 ? number_in(folder + "/cpu.max", 1) : number_in(folder + "/cpu.cfs_period_us");
  if (quota <= 0 || period <= 0) return std::nullopt;
  return static_cast<int>((quota + period - 1) / period);
}

}  // namespace

std::optional<int> quota_in_cores(const std::string& membership, const std::string& mount) {
  std::optional<int> tightest;
  std::ifstream lines(membership);
  std::string id;
  std::string controllers;
  std::string path;
  while (std::getline(lines, id, ':') && std::getline(lines, controllers, ':') && std::getline(lines, path)) {
    const bool is_version_2 = controllers.empty();
    if (!is_version_2 && (',' + controllers + ',').find(",cpu,") == std::string::npos) continue;
    const std::string root = is_version_2 ? mount : mount + "/cpu";
    // A container sees its own group at the root, under whatever path is listed.
    for (path += '/'; path.find('/') != std::string::npos;) {
      path.erase(path.rfind('/'));
      if (const auto cores = quota_of(root + path, is_version_2))
        tightest = std::min(*cores, tightest.value_or(*cores));
    }
  }
  return tightest;
}

int usable_cores() {
  const int allowed = omp_get_num_procs();  // follows the affinity mask
  return std::min(allowed, quota_in_cores("/proc/self/cgroup", "/sys/fs/cgroup").value_or(allowed));
}

}  // namespace hayate::cpu
