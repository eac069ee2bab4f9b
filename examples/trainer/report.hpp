// The file that --json names.
#pragma once

#include <filesystem>
#include <hayate/nn/fit.hpp>

namespace trainer {

/// Replaces a file whole or not at all. Every epoch of `history` must have its validation.
void write_report(const std::filesystem::path& path, hayate::Device device, const hayate::nn::History& history);

}  // namespace trainer
