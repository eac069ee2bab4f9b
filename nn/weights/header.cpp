#include "weights/header.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <istream>
#include <nlohmann/json.hpp>
#include <utility>

namespace hayate::nn {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

constexpr std::size_t length_size = sizeof(std::uint64_t);
constexpr std::uint64_t longest_header = 100'000'000;  // The format's own limit.

// What users take for weights, by its first bytes.
[[noreturn]] void refuse_format(const fs::path& path, std::string_view start) {
  constexpr std::string_view pickled =
      "an archive or a pickle, as from torch.save; write the state dict with safetensors.torch.save_file";
  constexpr std::array<std::pair<std::string_view, std::string_view>, 4> known = {
      {{"PK", pickled},
       {"\x80", pickled},
       {"version ", "a Git LFS pointer; fetch the file with git lfs pull"},
       {"<", "an HTML page, probably saved by a download that failed"}}};
  for (const auto& [magic, what] : known) {
    if (start.starts_with(magic)) refuse_file(path, fmt::format("is not a safetensors file but {}", what));
  }
  refuse_file(path, "is not a safetensors file: no JSON header follows its first 8 bytes");
}

std::string read_text(std::istream& file, const fs::path& path, std::uint64_t file_size) {
  if (file_size == 0) refuse_file(path, "is empty");
  if (file_size <= length_size) refuse_file(path, "is cut off before its header");
  std::array<char, length_size> start{};
  file.read(start.data(), start.size());
  if (file.peek() != '{') refuse_format(path, {start.data(), start.size()});

  std::uint64_t length = 0;
  std::memcpy(&length, start.data(), length_size);
  if (length > longest_header) {
    refuse_file(path, fmt::format("claims a header of {} bytes, past the limit of {}", length, longest_header));
  }
  if (length > file_size - length_size) {
    refuse_file(path, fmt::format("is cut off inside its header, which claims {} bytes", length));
  }
  std::string text(length, '\0');
  file.read(text.data(), static_cast<std::streamsize>(length));
  return text;
}

// get() alone would take -1 and 1.5.
bool has_counts(const json& fields, const char* key) {
  return fields.contains(key) && fields[key].is_array() && std::ranges::all_of(fields[key], &json::is_number_unsigned);
}

// By division, since a product of the sizes could overflow.
bool fills_its_bytes(const Entry& entry) {
  if (entry.end < entry.begin) return false;
  std::uint64_t left = entry.end - entry.begin;
  if (std::ranges::count(entry.sizes, 0) != 0) return left == 0;
  for (const std::uint64_t size : entry.sizes) {
    if (left % size != 0) return false;
    left /= size;
  }
  return left == entry.type->size;
}

Entry parse_entry(const fs::path& path, const std::string& name, const json& fields) {
  if (!fields.contains("dtype") || !fields["dtype"].is_string() || !has_counts(fields, "shape") ||
      !has_counts(fields, "data_offsets") || fields["data_offsets"].size() != 2) {
    refuse_file(path, fmt::format("is corrupt: {} needs a dtype, a shape and two data_offsets", name));
  }
  const auto dtype = fields["dtype"].get<std::string>();
  const auto [begin, end] = fields["data_offsets"].get<std::array<std::uint64_t, 2>>();
  Entry entry{find_element_type(dtype), fields["shape"].get<std::vector<std::uint64_t>>(), begin, end};
  if (entry.type == nullptr) {
    refuse_file(path, fmt::format("has {} in dtype {}; expected F16, BF16, F32, F64, integers or BOOL", name, dtype));
  }
  if (!fills_its_bytes(entry)) {
    refuse_file(path, fmt::format("is corrupt: {} is {} [{}], which does not match its offsets {} to {}", name, dtype,
                                  fmt::join(entry.sizes, ", "), entry.begin, entry.end));
  }
  return entry;
}

Header parse(const fs::path& path, const std::string& text) {
  Header header;
  try {
    const json document = json::parse(text);
    for (const auto& [name, fields] : document.items()) {
      if (name != metadata_key) header.emplace(name, parse_entry(path, name, fields));
    }
  } catch (const json::exception& error) {
    refuse_file(path, fmt::format("is corrupt: its header is not JSON ({})", error.what()));
  }
  return header;
}

void check_offsets(const fs::path& path, const Header& header, std::uint64_t data_size) {
  std::multimap<std::pair<std::uint64_t, std::uint64_t>, std::string_view> in_order;
  std::vector<std::string_view> outside;
  for (const auto& [name, entry] : header) {
    in_order.emplace(std::pair(entry.begin, entry.end), name);
    if (entry.end > data_size) outside.emplace_back(name);
  }
  if (!outside.empty()) {
    refuse_file(path, fmt::format("is cut off, or has offsets outside itself: its {} bytes of data end before {}",
                                  data_size, fmt::join(outside, ", ")));
  }
  std::uint64_t covered = 0;
  std::string_view previous;
  for (const auto& [offsets, name] : in_order) {
    if (offsets.first < covered) refuse_file(path, fmt::format("is corrupt: {} and {} overlap", previous, name));
    if (offsets.first > covered) refuse_file(path, fmt::format("is corrupt: it has a gap before {}", name));
    covered = offsets.second;
    previous = name;
  }
  if (covered < data_size) refuse_file(path, fmt::format("has {} bytes of trailing garbage", data_size - covered));
}

}  // namespace

void refuse_file(const fs::path& path, std::string_view predicate) {
  throw Error("load", fmt::format("\"{}\" {}", path.string(), predicate));
}

std::string encode_header(const Header& header) {
  json document;
  document[std::string(metadata_key)]["format"] = "pt";  // Hugging Face's loaders ask whose conventions a file has.
  for (const auto& [name, entry] : header) {
    document[name] = {{"dtype", std::string(entry.type->name)},
                      {"shape", entry.sizes},
                      {"data_offsets", json::array({entry.begin, entry.end})}};
  }
  std::string text;
  try {
    text = document.dump();
  } catch (const json::type_error& error) {
    throw Error("save", fmt::format("expected names in UTF-8 ({})", error.what()));
  }
  text.append((length_size - text.size() % length_size) % length_size, ' ');  // Aligns the data.
  const std::uint64_t length = text.size();
  return std::string(reinterpret_cast<const char*>(&length), length_size) + text;
}

Header read_header(std::istream& file, const fs::path& path) {
  const std::streamoff file_size = file.seekg(0, std::ios::end).tellg();
  file.seekg(0);
  const std::string text = read_text(file, path, file_size);
  Header header = parse(path, text);
  check_offsets(path, header, file_size - length_size - text.size());
  return header;
}

}  // namespace hayate::nn
