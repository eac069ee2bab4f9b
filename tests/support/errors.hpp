#pragma once

#include <algorithm>
#include <initializer_list>
#include <string>
#include <vector>

#include "hayate/error.hpp"
#include "support/catch.hpp"

/// Checks that `expression` throws a hayate::Error whose message holds each of the strings that follow it.
#define CHECK_ERROR(expression, ...)                                                    \
  do {                                                                                  \
    INFO(#expression);                                                                  \
    const std::string message_ = ::hayate::test::error_of([&] { (void)(expression); }); \
    CHECK_THAT(message_, ::hayate::test::Mentions({__VA_ARGS__}));                      \
  } while (false)

namespace hayate::test {

/// The message of the hayate::Error that `action` throws, or an empty string if it returns.
template <class Action>
std::string error_of(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return {};
}

/// Matches a text that holds all the given parts, in any order.
class Mentions : public MatcherBase<std::string> {
 public:
  Mentions(std::initializer_list<std::string> parts) : parts_(parts) {}

  bool match(const std::string& text) const override {
    return std::ranges::all_of(parts_, [&](const std::string& part) { return text.find(part) != std::string::npos; });
  }
  std::string describe() const override { return "mentions " + Catch::Detail::stringify(parts_); }

 private:
  std::vector<std::string> parts_;
};

}  // namespace hayate::test
