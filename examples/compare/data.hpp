// The images that a comparison runs on.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "trainer/trainer.hpp"

namespace comparison {

/// Where the trainers of one kind of images get them.
struct Source {
  trainer::Images images;
  bool is_path;
  std::string name;           ///< The path, or else a name for --dataset.
  std::string description{};  ///< For the report, which leaves out the folders above a path.
  std::string error{};        ///< Why they cannot be had.
};

struct Data {
  Source mnist;
  Source cifar;

  [[nodiscard]] const Source& of(trainer::Images images) const {
    return images == trainer::Images::cifar ? cifar : mnist;
  }
};

/// Each kind comes from the first of `paths` that has it, or else from the sample or a download. Throws for a path that
/// has neither kind.
Data find_data(const std::vector<std::string>& paths, bool uses_sample);

/// In the one form that the peers read, whatever the source's.
void export_data(const Source& source, const std::filesystem::path& folder);

}  // namespace comparison
