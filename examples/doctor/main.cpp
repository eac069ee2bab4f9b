#include <exception>
#include <iostream>
#include <string_view>

#include "findings.hpp"

constexpr std::string_view usage =
    "usage: hayate_doctor [--require-gpu]\n"
    "Shows the CPU, CUDA and each GPU as Hayate finds them, and what keeps a GPU from being used.\n"
    "  --require-gpu  exit with status 1 unless a GPU can be used\n";

int main(int argc, char** argv) {
  const std::string_view flag = argc == 2 ? argv[1] : "";
  if (flag == "--help" || flag == "-h") {
    std::cout << usage;
    return 0;
  }
  const bool requires_gpu = flag == "--require-gpu";
  if (argc > 1 && !requires_gpu) {
    std::cerr << usage;
    return 2;
  }
  try {
    const doctor::Findings findings = doctor::examine();
    std::cout << "Hayate " HAYATE_VERSION "\n\n" << to_string(findings);
    return requires_gpu && !can_use_gpu(findings) ? 1 : 0;
  } catch (const std::exception& error) {
    std::cerr << "hayate_doctor: " << error.what() << '\n';
    return 1;
  }
}
