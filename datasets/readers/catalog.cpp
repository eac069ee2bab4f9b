#include "hayate/datasets/catalog.hpp"

#include <array>
#include <cstdlib>
#include <optional>
#include <string>
#include <vector>

#include "hayate/datasets/download.hpp"
#include "readers/cifar.hpp"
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

/// A published data set in CIFAR's format.
struct CifarEdition {
  std::string_view name;
  const CifarFormat* format;
  std::span<const std::string_view> mirrors;
  std::string_view sha256;  ///< Of the archive.
};

constexpr std::array<std::string_view, 1> cifar_mirrors = {"https://www.cs.toronto.edu/~kriz/"};
constexpr CifarEdition ten_classes = {
    .name = "cifar10",
    .format = &cifar10_format,
    .mirrors = cifar_mirrors,
    .sha256 = "c4a38c50a1bc5f3a1c5537f2155ab9d68f9f25eb1ed8d9ddda3db29a59bca1dd",
};
constexpr CifarEdition hundred_classes = {
    .name = "cifar100",
    .format = &cifar100_format,
    .mirrors = cifar_mirrors,
    .sha256 = "58a81ae192c23a4be8b1804d68e518ed807d710a4eb253b1f2a199162a40d8ec",
};

constexpr std::string_view sample_name = "sample";
constexpr std::array all_names = {digits.name, fashion.name, ten_classes.name, hundred_classes.name, sample_name};

Splits from_path(const Edition& edition, const fs::path& path) {
  const Edition& other = &edition == &digits ? fashion : digits;
  return std::visit([](const auto& files) { return read_mnist(files); },
                    find_mnist(path, edition.places, other.places));
}

Splits from_path(const CifarEdition& edition, const fs::path& path, CifarOptions options = {}) {
  return read_cifar(path, {&edition.format, 1}, options);
}

// The user's mirror replaces ours, so that a machine on a closed network asks nobody else.
std::vector<std::string> mirrors_of(const auto& edition) {
  const char* own = std::getenv("HAYATE_MIRROR");
  if (own == nullptr || *own == '\0') return {edition.mirrors.begin(), edition.mirrors.end()};
  return {(fs::path(own) / edition.name).string()};
}

fs::path download_file(const auto& edition, const std::string& name, std::string_view sha256) {
  const fs::path folder = cache_directory() / edition.name;
  try {
    return download({name, std::string(sha256), mirrors_of(edition)}, folder);
  } catch (const Error& error) {
    throw Error(error.op(), std::string(error.cause()) +
                                "\nGive the path of files that you have, name a mirror in HAYATE_MIRROR, or use the "
                                "bundled \"sample\".");
  }
}

// Debian recompresses the files, so the published sums do not apply to them.
std::optional<fs::path> system_package(std::string_view name) {
  const fs::path folder = fs::path("/usr/share/datasets") / name;
  return is_folder(folder) ? std::optional(folder) : std::nullopt;
}

Splits from_system_or_cache(const Edition& edition) {
  if (const std::optional<fs::path> package = system_package(edition.name)) return from_path(edition, *package);
  IdxFiles files;
  for (std::size_t i = 0; i < files.size(); ++i) {
    files[i] = download_file(edition, std::string(idx_names[i]) + ".gz", edition.sha256[i]);
  }
  return read_mnist(files);
}

Splits from_system_or_cache(const CifarEdition& edition, CifarOptions options = {}) {
  if (const std::optional<fs::path> package = system_package(edition.name))
    return from_path(edition, *package, options);
  const std::string archive = std::string(edition.format->archive) + ".tar.gz";
  return from_path(edition, download_file(edition, archive, edition.sha256), options);
}

}  // namespace

Splits mnist(const fs::path& path) { return from_path(digits, path); }
Splits fashion_mnist(const fs::path& path) { return from_path(fashion, path); }

Splits mnist() { return from_system_or_cache(digits); }
Splits fashion_mnist() { return from_system_or_cache(fashion); }

Splits cifar10(const fs::path& path) { return from_path(ten_classes, path); }
Splits cifar100(const fs::path& path, CifarOptions options) { return from_path(hundred_classes, path, options); }
Splits cifar(const fs::path& path) { return read_cifar(path, cifar_formats); }

Splits cifar10() { return from_system_or_cache(ten_classes); }
Splits cifar100(CifarOptions options) { return from_system_or_cache(hundred_classes, options); }

Splits by_name(std::string_view name) {
  if (name == digits.name) return mnist();
  if (name == fashion.name) return fashion_mnist();
  if (name == ten_classes.name) return cifar10();
  if (name == hundred_classes.name) return cifar100();
  if (name == sample_name) return sample();
  std::string known;
  for (const std::string_view each : all_names) known.append(known.empty() ? "" : ", ").append(each);
  refuse(in_quotes(name), "is not the name of a data set; expected one of " + known);
}

std::span<const std::string_view> names() { return all_names; }

}  // namespace hayate::datasets
