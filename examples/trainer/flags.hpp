#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>

#include "trainer.hpp"

namespace trainer {

struct Flags {
  std::optional<std::string> data{};
  std::string dataset;
  std::string device = "auto";
  bool tf32 = false;
  std::int64_t epochs;
  std::optional<std::int64_t> steps{};
  std::int64_t batch_size;
  double lr;
  std::int64_t seed = 0;
  std::optional<std::int64_t> threads{};
  std::optional<std::string> save{};
  std::optional<std::string> json{};
  bool profile = false;
};

/// A command line that cannot be right, whatever is on the machine.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Also sets the recipe's own flags. Returns nothing if it has printed the help.
std::optional<Flags> parse_flags(int argc, char** argv, const Recipe& recipe);

}  // namespace trainer
