#pragma once

#include <string_view>

namespace hayate::cuda {

/// One of NVIDIA's libraries, opened for good. Where it or a function is missing, the Error ends in "; " and `remedy`.
class VendorLibrary {
 public:
  VendorLibrary(std::string_view name, const char* file, std::string_view remedy);

  template <class Function>
  [[nodiscard]] Function function(const char* name) const {
    return reinterpret_cast<Function>(symbol(name));
  }

 private:
  [[nodiscard]] void* symbol(const char* name) const;
  [[nodiscard]] void* found(void* result) const;

  std::string_view name_;
  std::string_view remedy_;
  void* handle_;
};

}  // namespace hayate::cuda

/// For a list of a library's functions: the members of a table of them, and their values from a `library` in scope.
#define HAYATE_VENDOR_MEMBER(name) decltype(&::name) name;  // NOLINT(bugprone-macro-parentheses)
#define HAYATE_VENDOR_VALUE(name) library.function<decltype(&::name)>(#name),
