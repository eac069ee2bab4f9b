#pragma once

#include <cstddef>
#include <list>
#include <memory>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "hayate/backend/backend.hpp"
#include "hayate/execution.hpp"

namespace hayate::detail {

/// The most recently used plans of one stream, by their whole program.
class PlanCache {
 public:
  static constexpr std::size_t capacity = 256;

  /// Prepares the plan if it is not here.
  const std::shared_ptr<const backend::Plan>& find(const backend::Program& program, backend::Stream& stream);

  void add_to(ExecutionStats& stats) const;
  void reset_counts() { counts_ = {}; }

 private:
  struct Key {
    std::string_view node_bytes;
    backend::Settings settings;
    bool operator==(const Key&) const = default;
  };
  struct KeyHash {
    std::size_t operator()(const Key& key) const { return std::hash<std::string_view>{}(key.node_bytes); }
  };
  struct Entry {
    std::vector<backend::Node> nodes;
    backend::Settings settings;
    std::shared_ptr<const backend::Plan> plan;
  };

  static Key key_of(const backend::Program& program);
  static Key key_of(const Entry& entry) { return key_of(backend::Program{entry.nodes, entry.settings}); }

  std::list<Entry> entries_;  // newest first
  std::unordered_map<Key, std::list<Entry>::iterator, KeyHash> index_;
  ExecutionStats counts_;
};

}  // namespace hayate::detail
