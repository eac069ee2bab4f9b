// HTML and SVG in which text stays text: a string becomes markup only by being escaped.
#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>
#include <type_traits>

namespace comparison {

class Markup {
 public:
  Markup() = default;

  /// Fills the `{}` of a literal. Arguments that are strings are escaped, for content or a quoted attribute.
  template <std::size_t size, class... Arguments>
  explicit Markup(const char (&pattern)[size], const Arguments&... arguments)
      : source_(fmt::format(fmt::runtime(pattern), safe(arguments)...)) {}

  Markup& operator+=(const Markup& more) {
    source_ += more.source_;
    return *this;
  }
  [[nodiscard]] const std::string& source() const { return source_; }

 private:
  static const std::string& safe(const Markup& markup) { return markup.source_; }
  template <class Number>
    requires std::is_arithmetic_v<Number>
  static Number safe(Number number) {
    return number;
  }
  static std::string safe(std::string_view text) {
    std::string escaped;
    for (const char c : text) {
      const bool is_special = std::string_view("<>&\"'").find(c) != std::string_view::npos;
      const bool is_control = static_cast<unsigned char>(c) < ' ';
      escaped += is_special ? fmt::format("&#{};", static_cast<int>(c)) : std::string(1, is_control ? ' ' : c);
    }
    return escaped;
  }

  std::string source_;
};

}  // namespace comparison
