#include "hayate/datasets/catalog.hpp"

#include <array>
#include <cstdlib>
#include <string>
#include <system_error>
#include <vector>

#include "hayate/datasets/download.hpp"
#include "readers/mnist_search.hpp"

namespace hayate::datasets {
namespace {

/// A published data set in MNIST's format.
struct Edition {
  std::string_view name;  ///< Also of its folder in the system's package, in the cache and on a user's mirror.
  std::array<std::string_view, 4> places;
  std::span<const std::string_view> mirrors;
  std::array<std::string_view, 4> sha256;  ///< Of the gzipped files, in the order of idx_names.
};

constexpr std::array<std::string_view, 2> mnist_mirrors = {"https://ossci-datasets.s3.amazonaws.com/mnist/",
                                                           "https://storage.googleapis.com/cvdf-datasets/mnist/"};
constexpr Edition digits = {
    .name = "mnist",
    .places = {"raw", "MNIST/raw", "mnist", "mnist.npz"},
    .mirrors = mnist_mirrors,
    .sha256 = {"440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609",
               "3552534a0a558bbed6aed32b30c495cca23d567ec52cac8be1a0730e8010255c",
               "8d422c7b0a1c1c79245a5bcf07fe86e33eeafee792b84584aec276f5a2dbc4e6",
               "f7ae60f92e00ec6debd23a6088c31dbd2371eca3ffa0defaefb259924204aec6"},
};

constexpr std::array<std::string_view, 1> fashion_mirrors = {
    "https://storage.googleapis.com/tensorflow/tf-keras-datasets/"};
constexpr Edition fashion = {
    .name = "fashion-mnist",
    .places = {"raw", "FashionMNIST/raw", "fashion-mnist", "fashion-mnist.npz"},
    .mirrors = fashion_mirrors,
    .sha256 = {"3aede38d61863908ad78613f6a32ed271626dd12800ba2636569512369268a84",
               "a04f17134ac03560a47e3764e11b92fc97de4d1bfaf8ba1a3aa29af54cc90845",
               "346e55b948d973a97e58d2351dde16a484bd415d4595297633bb08f03db6a073",
               "67da17c76eaffca5446c3361aaab5c3cd6d1c2608764d35dfb1850b086bf8dd5"},
};

constexpr std::string_view sample_name = "sample";
constexpr std::array all_names = {digits.name, fashion.name, sample_name};

Splits from_path(const Edition& edition, const fs::path& path) {
  const Edition& other = &edition == &digits ? fashion : digits;
  return std::visit([](const auto& files) { return read_mnist(files); },
                    find_mnist(path, edition.places, other.places));
}

// The user's mirror replaces ours, so that a machine on a closed network asks nobody else.
std::vector<std::string> mirrors_of(const Edition& edition) {
  const char* own = std::getenv("HAYATE_MIRROR");
  if (own == nullptr || *own == '\0') return {edition.mirrors.begin(), edition.mirrors.end()};
  return {(fs::path(own) / edition.name).string()};
}

IdxFiles download_files(const Edition& edition) {
  const fs::path folder = cache_directory() / edition.name;
  IdxFiles files;
  try {
    for (std::size_t i = 0; i < files.size(); ++i) {
      files[i] =
          download({std::string(idx_names[i]) + ".gz", std::string(edition.sha256[i]), mirrors_of(edition)}, folder);
    }
  } catch (const Error& error) {
    throw Error(error.op(), std::string(error.cause()) +
                                "\nGive the path of files that you have, name a mirror in HAYATE_MIRROR, or use the "
                                "bundled \"sample\".");
  }
  return files;
}

Splits from_system_or_cache(const Edition& edition) {
  // Debian recompresses the files, so the published sums do not apply to them.
  const fs::path package = fs::path("/usr/share/datasets") / edition.name;
  std::error_code absent;
  return fs::is_directory(package, absent) ? from_path(edition, package) : read_mnist(download_files(edition));
}

}  // namespace

Splits mnist(const fs::path& path) { return from_path(digits, path); }
Splits fashion_mnist(const fs::path& path) { return from_path(fashion, path); }

Splits mnist() { return from_system_or_cache(digits); }
Splits fashion_mnist() { return from_system_or_cache(fashion); }

Splits by_name(std::string_view name) {
  if (name == digits.name) return mnist();
  if (name == fashion.name) return fashion_mnist();
  if (name == sample_name) return sample();
  std::string known;
  for (const std::string_view each : all_names) known.append(known.empty() ? "" : ", ").append(each);
  refuse(in_quotes(name), "is not the name of a data set; expected one of " + known);
}

std::span<const std::string_view> names() { return all_names; }

}  // namespace hayate::datasets
