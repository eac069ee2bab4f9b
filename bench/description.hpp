// Networks from their description in JSON: a list of the layers of layers.py.
#pragma once

#include <cstdint>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include <string>
#include <utility>

#include "training.hpp"

namespace bench {

using Json = nlohmann::json;

/// A JSON object whose fields are each read once, so that a misspelt one is an error and not a default.
class Fields {
 public:
  Fields(std::string owner, Json object);

  [[nodiscard]] bool has(const std::string& name) const { return unread_.contains(name); }

  template <class T>
  T required(const std::string& name) {
    if (!has(name)) refuse(name, "is missing");
    const Json value = unread_.at(name);
    unread_.erase(name);
    try {
      return value.get<T>();
    } catch (const Json::exception&) {
      refuse(name, "cannot be " + value.dump());
    }
  }

  template <class T>
  T optional(const std::string& name, T otherwise) {
    return has(name) ? required<T>(name) : std::move(otherwise);
  }

  void check_all_read() const;
  [[noreturn]] void refuse(const std::string& name, const std::string& fault) const;

 private:
  std::string owner_;
  Json unread_;
};

struct Network {
  nn::Sequential model;
  std::int64_t outputs;  ///< For each sample.
};

/// `input` is the shape of one sample. Where that is a vector, the network flattens what it is given.
Network build_network(const Json& layers, const hy::Shape& input);

/// Throws unless the layers are a perceptron's.
PerceptronSizes perceptron_sizes(const Json& layers, const hy::Shape& input);

}  // namespace bench
