#include "support/fixture.hpp"

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <limits>
#include <nlohmann/json.hpp>
#include <sstream>

#include "support/compare.hpp"

namespace hayate::test {
namespace {

constexpr std::size_t sample_stride = 7919;  // as in oracle/fixture.py

Reference parse_reference(const nlohmann::json& fields) {
  Reference reference{fields.at(0), Shape(fields.at(1).get<std::vector<std::int64_t>>()), fields.at(2), {}};
  // The values are words in a string because JSON has no NaN or infinity.
  std::istringstream words(fields.at(3).get<std::string>());
  for (std::string word; words >> word;) reference.values.push_back(std::stod(word));
  return reference;
}

}  // namespace

double Reference::error_of(const Tensor& actual) const {
  if (actual.shape() != shape) return std::numeric_limits<double>::infinity();
  const std::vector<double> all = actual.to_vector<double>();
  if (all.size() == values.size()) return relative_error(all, values);
  std::vector<double> sample(values.size());
  for (std::size_t i = 0; i < sample.size(); ++i) sample[i] = all[i * sample_stride % all.size()];
  return relative_error(sample, values);
}

std::map<std::string, References> read_fixture(std::string_view name) {
  const char* elsewhere = std::getenv("HAYATE_FIXTURES");  // NOLINT(concurrency-mt-unsafe): nothing sets it
  std::ifstream file(
      (std::filesystem::path(elsewhere != nullptr ? elsewhere : HAYATE_FIXTURES) / name).concat(".json"));
  const nlohmann::json document = nlohmann::json::parse(file);
  std::map<std::string, References> cases;
  for (const auto& [description, tensors] : document.items()) {
    References& references = cases[description];
    for (const auto& [tensor, fields] : tensors.items()) references[tensor] = parse_reference(fields);
  }
  return cases;
}

}  // namespace hayate::test
