// A model's state in a safetensors file, under PyTorch's names and shapes. docs/weights.md has the format.
#pragma once

#include <filesystem>
#include <vector>

#include "hayate/nn/module.hpp"

namespace hayate::nn {

/// Handles to all parameters and buffers, in the order of PyTorch's state dict. A tied one is there under each name.
[[nodiscard]] std::vector<NamedTensor> state_dict(ModuleBase& model);

/// Replaces the file whole or not at all. A pending data error throws before anything is written.
void save(ModuleBase& model, const std::filesystem::path& path);
void save(const std::vector<NamedTensor>& tensors, const std::filesystem::path& path);

/// Puts the file's values in the tensors' slots, converted to their dtypes and devices. A file that is damaged, or has
/// other names or shapes, throws an Error that lists them, and changes nothing.
void load(ModuleBase& model, const std::filesystem::path& path);
void load(const std::vector<NamedTensor>& tensors, const std::filesystem::path& path);

}  // namespace hayate::nn
