// The library's side of CUDA. It is built whether or not the module is.
#include "cuda/loader.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <cstdlib>
#include <filesystem>
#include <optional>
#include <string>
#include <system_error>

#include "cuda/module.hpp"

namespace hayate::cuda {
namespace {

namespace fs = std::filesystem;

constexpr const char* module_name = "libhayate_cuda.so";

// Found at start-up, since the loader may know the library by a path that is relative to the working directory.
const fs::path library_folder = [] {
  Dl_info library{};
  std::error_code ignored;
  const bool is_known = dladdr(static_cast<const void*>(&module_name), &library) != 0;
  return is_known ? fs::absolute(library.dli_fname, ignored).parent_path() : fs::path{};
}();

// Beside the library, or beside the program or in its prefix's lib/, which is where a static build has it.
std::optional<fs::path> find_module() {
  if (const char* chosen = std::getenv("HAYATE_CUDA_MODULE")) return chosen;  // NOLINT(concurrency-mt-unsafe)
  std::error_code ignored;
  const fs::path program = fs::read_symlink("/proc/self/exe", ignored).parent_path();
  for (const fs::path& folder : {library_folder, program, program / "../lib", program / "../lib64",
                                 program / "../../lib", program / "../../lib64"}) {
    if (folder.is_absolute() && fs::exists(folder / module_name, ignored)) return folder / module_name;
  }
  return std::nullopt;
}

struct Loaded {
  std::string path;
  Module* module = nullptr;
  CudaProblem problem;  // if there is no module
};

Loaded load() {
  const std::optional<fs::path> path = find_module();
  if (!path) {
    return {"",
            nullptr,
            {fmt::format("the CUDA module was not built: {} is beside neither libhayate nor the program", module_name),
             "install the CUDA toolkit, version 12 or later, and build Hayate again"}};
  }
  void* handle = dlopen(path->c_str(), RTLD_NOW | RTLD_LOCAL);
  void* entry = handle == nullptr ? nullptr : dlsym(handle, "hayate_cuda_module");
  if (entry == nullptr) {
    return {*path,
            nullptr,
            {fmt::format("the CUDA module does not load ({})", dlerror()),  // NOLINT(concurrency-mt-unsafe)
             "supply what is missing, or build Hayate again"}};
  }
  return {*path,
          reinterpret_cast<decltype(&hayate_cuda_module)>(entry)(HAYATE_VERSION),
          {fmt::format("{} is not of Hayate {}", path->string(), HAYATE_VERSION), "install both from one build"}};
}

const Loaded& loaded() {
  static const auto* const instance = new Loaded(load());
  return *instance;
}

}  // namespace

backend::Backend& cuda_backend(Device device) {
  if (loaded().module == nullptr) refuse(device, loaded().problem);
  return loaded().module->backend(device);
}

}  // namespace hayate::cuda

hayate::CudaStatus hayate::cuda_status() {
  const auto& [path, module, problem] = cuda::loaded();
  CudaStatus status = module == nullptr ? CudaStatus{.problem = problem} : module->status();
  status.module_path = path;
  return status;
}

bool hayate::cuda_is_available() {
  const CudaStatus status = cuda_status();
  return !status.gpus.empty() && !status.gpus.front().problem;
}

std::vector<hayate::CudaLibrary> hayate::cuda_libraries(const CudaLibraryOptions& options) {
  cuda::Module* module = cuda::loaded().module;
  return module == nullptr ? std::vector<CudaLibrary>{} : module->libraries(options.with_optional);
}
