#include <fmt/format.h>

#include <algorithm>
#include <string_view>
#include <utility>

#include "hayate/execution.hpp"
#include "hayate/nn/weights.hpp"
#include "hayate/staged_file.hpp"
#include "weights/header.hpp"

namespace hayate::nn {
namespace {

Header header_of(const std::vector<NamedTensor>& tensors) {
  Header header;
  std::uint64_t offset = 0;
  for (const auto& [name, tensor] : tensors) {
    const ElementType& type = element_type_of(tensor.dtype());
    const Shape shape = tensor.shape();
    const Entry entry{&type, {shape.begin(), shape.end()}, offset, offset + tensor.numel() * type.size};
    if (name == metadata_key || !header.emplace(name, entry).second) {
      throw Error("save", fmt::format("expected a name of its own for each tensor, but \"{}\" is taken", name));
    }
    offset = entry.end;
  }
  return header;
}

template <Element T>
bool append_as(StagedFile& file, const Tensor& tensor) {
  const std::vector<T> values = tensor.to_vector<T>();
  return file.append({reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)});
}

bool append(StagedFile& file, const Tensor& tensor) {
  switch (tensor.dtype()) {
    case float32:
      return append_as<float>(file, tensor);
    case float64:
      return append_as<double>(file, tensor);
    case int64:
      return append_as<std::int64_t>(file, tensor);
    case uint8:
    case boolean:
      break;
  }
  return append_as<std::uint8_t>(file, tensor);
}

}  // namespace

void save(ModuleBase& model, const std::filesystem::path& path) { save(state_dict(model), path); }

void save(const std::vector<NamedTensor>& tensors, const std::filesystem::path& path) {
  synchronize();
  // With the widest elements first, each tensor is aligned for a reader that maps the file.
  std::vector<NamedTensor> in_order = tensors;
  std::ranges::sort(in_order, {}, [](const NamedTensor& named) {
    return std::pair(-static_cast<int>(size_of(named.tensor.dtype())), std::string_view(named.name));
  });
  const std::string header = encode_header(header_of(in_order));

  StagedFile file(path);
  file.append(header);
  for (const NamedTensor& named : in_order) {
    if (!append(file, named.tensor)) break;
  }
  file.publish();
}

}  // namespace hayate::nn
