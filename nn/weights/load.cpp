#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <set>
#include <system_error>
#include <utility>

#include "hayate/autograd.hpp"
#include "hayate/execution.hpp"
#include "hayate/nn/weights.hpp"
#include "hayate/ops/elementwise.hpp"
#include "weights/header.hpp"

namespace hayate::nn {
namespace {

namespace fs = std::filesystem;

std::ifstream open_for_reading(const fs::path& path) {
  std::error_code reported_on_opening;
  if (const fs::file_status status = fs::status(path, reported_on_opening);
      exists(status) && !is_regular_file(status)) {
    refuse_file(path, "is not a regular file");
  }
  std::ifstream file(path, std::ios::binary);
  if (!file) refuse_file(path, "cannot be opened: " + std::generic_category().message(errno));
  return file;
}

bool may_be_absent(const NamedTensor& absent, const std::vector<NamedTensor>& tensors, const Header& header) {
  // As in PyTorch, whose older files have no such count.
  if (('.' + absent.name).ends_with(".num_batches_tracked")) return true;
  // safetensors' own save_model() keeps one name of a tied tensor.
  return std::ranges::any_of(tensors, [&](const NamedTensor& other) {
    return other.tensor.is_same(absent.tensor) && header.contains(other.name);
  });
}

void check_fit(const std::vector<NamedTensor>& tensors, const Header& header, const fs::path& path) {
  std::vector<std::string> missing;
  std::vector<std::string> misshapen;
  std::set<std::string> extra;
  for (const auto& [name, entry] : header) extra.insert(name);
  for (const NamedTensor& named : tensors) {
    extra.erase(named.name);
    const auto found = header.find(named.name);
    if (found == header.end()) {
      if (!may_be_absent(named, tensors, header)) missing.push_back(named.name);
    } else if (const Shape shape = named.tensor.shape();
               !std::ranges::equal(found->second.sizes, shape, [](auto a, auto b) { return std::cmp_equal(a, b); })) {
      misshapen.push_back(fmt::format("{} is [{}] in the file and {} in the model", named.name,
                                      fmt::join(found->second.sizes, ", "), to_string(shape)));
    }
  }

  std::string lists;
  if (!missing.empty()) lists += fmt::format("\n  missing: {}", fmt::join(missing, ", "));
  if (!extra.empty()) lists += fmt::format("\n  extra: {}", fmt::join(extra, ", "));
  if (!misshapen.empty()) lists += fmt::format("\n  misshapen: {}", fmt::join(misshapen, "; "));
  if (!lists.empty()) refuse_file(path, "does not fit the model" + lists);
}

bool are_equal(const Tensor& a, const Tensor& b) {
  return logical_or(a == b, logical_and(isnan(a), isnan(b))).all().item<bool>();
}

/// A value that is ready to go in its slot.
struct Replacement {
  NamedTensor target;
  Tensor value;
};

std::vector<Replacement> read_values(const std::vector<NamedTensor>& tensors, const fs::path& path) {
  std::ifstream file = open_for_reading(path);
  const Header header = read_header(file, path);
  check_fit(tensors, header, path);

  const std::streamoff data_start = file.tellg();
  std::vector<Replacement> replacements;
  for (const NamedTensor& target : tensors) {
    if (!header.contains(target.name)) continue;
    const Entry& entry = header.at(target.name);
    file.seekg(data_start + static_cast<std::streamoff>(entry.begin));
    const Tensor stored = entry.type->read(file, target.tensor.shape());
    if (!file) refuse_file(path, "cannot be read to the end of " + target.name);
    const Tensor value = stored.to(target.tensor.dtype()).to(target.tensor.device());

    const auto tied = std::ranges::find_if(
        replacements, [&](const Replacement& earlier) { return earlier.target.tensor.is_same(target.tensor); });
    if (tied == replacements.end()) {
      replacements.push_back({target, value});
    } else if (!are_equal(tied->value, value)) {
      refuse_file(path, fmt::format("does not fit the model: {} and {} differ, and the model ties them",
                                    tied->target.name, target.name));
    }
  }
  return replacements;
}

}  // namespace

void load(ModuleBase& model, const fs::path& path) { load(state_dict(model), path); }

void load(const std::vector<NamedTensor>& tensors, const fs::path& path) {
  const NoGrad no_grad;
  std::vector<Replacement> replacements = read_values(tensors, path);
  // All that can fail does so here. A pending data error would freeze the parameters, and let the buffers change.
  synchronize();
  for (auto& [target, value] : replacements) target.tensor.assign(value);
  replacements.clear();
  flush();
}

}  // namespace hayate::nn
