#include "data.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include <cstdint>
#include <hayate/core.hpp>
#include <optional>
#include <stdexcept>

#include "results.hpp"
#include "trainer/data.hpp"

namespace comparison {
namespace {

namespace fs = std::filesystem;
namespace hy = hayate;
using trainer::Images;

hy::datasets::Splits load(const Source& source) {
  return source.is_path ? trainer::data_at(source.name, source.images)
                        : trainer::data_named(source.name, source.images);
}

Source examined(Source source, const std::string& title) {
  source.description = title;
  try {
    source.description += fmt::format(" ({} training images)", load(source).train.size());
  } catch (const std::runtime_error& error) {
    source.error = error.what();
  }
  return source;
}

Source at_path(Images images, const std::string& path) {
  const std::string kind = images == Images::cifar ? "CIFAR" : "MNIST";
  const fs::path whole = fs::weakly_canonical(fs::absolute(path));
  return examined({images, true, path}, fmt::format("the {} files in \"{}\"", kind, whole.filename().string()));
}

Source by_name(Images images, bool uses_sample) {
  const bool is_cifar = images == Images::cifar;
  if (!uses_sample) return examined({images, false, is_cifar ? "cifar10" : "mnist"}, is_cifar ? "CIFAR-10" : "MNIST");
  return examined({images, false, "sample"}, is_cifar ? "the sample of Fashion-MNIST, padded to CIFAR's shape"
                                                      : "the bundled sample of Fashion-MNIST");
}

struct Bytes {
  explicit Bytes(const hy::datasets::Dataset& data) {
    const auto text_of = [](const hy::Tensor& values) {
      const std::vector<std::uint8_t> bytes = values.to_vector<std::uint8_t>();
      return std::string(bytes.begin(), bytes.end());
    };
    constexpr std::int64_t at_once = 1000;
    for (std::int64_t start = 0; start < data.size(); start += at_once) {
      const hy::datasets::Dataset some = data.slice(start, start + at_once);
      const auto [images, classes] = some.batch(0, some.size());
      pixels += text_of(images * 255 + 0.5);
      labels += text_of(classes);
    }
  }

  std::string pixels;
  std::string labels;
};

void write_idx(const fs::path& path, const std::vector<std::size_t>& sizes, const std::string& values) {
  constexpr char uint8_code = 8;
  std::string bytes{0, 0, uint8_code, static_cast<char>(sizes.size())};
  for (const std::size_t size : sizes) {
    for (const int shift : {24, 16, 8, 0}) bytes += static_cast<char>(size >> shift);
  }
  bytes += values;
  gzFile file = gzopen(path.c_str(), "wb1");
  const bool is_written = gzfwrite(bytes.data(), bytes.size(), 1, file) == 1;
  if (gzclose(file) != Z_OK || !is_written) throw std::runtime_error("cannot write " + path.string());
}

void write_mnist(const fs::path& folder, const std::string& prefix, const hy::datasets::Dataset& data) {
  const Bytes bytes(data);
  write_idx(folder / (prefix + "-images-idx3-ubyte.gz"), {bytes.labels.size(), 28, 28}, bytes.pixels);
  write_idx(folder / (prefix + "-labels-idx1-ubyte.gz"), {bytes.labels.size()}, bytes.labels);
}

void write_cifar(const fs::path& path, const hy::datasets::Dataset& data) {
  constexpr std::size_t image_bytes = std::size_t{3} * 32 * 32;
  const Bytes bytes(data);
  std::string records;
  for (std::size_t i = 0; i < bytes.labels.size(); ++i) {
    records.append(1, bytes.labels[i]).append(bytes.pixels, i * image_bytes, image_bytes);
  }
  write_text(path, records);
}

}  // namespace

Data find_data(const std::vector<std::string>& paths, bool uses_sample) {
  std::optional<Source> mnist;
  std::optional<Source> cifar;
  for (const std::string& path : paths) {
    const Source as_mnist = at_path(Images::mnist, path);
    const Source as_cifar = at_path(Images::cifar, path);
    if (!as_mnist.error.empty() && !as_cifar.error.empty()) {
      const auto first_line = [](const std::string& text) { return text.substr(0, text.find('\n')); };
      throw std::runtime_error(fmt::format("--data: \"{}\" has neither MNIST nor CIFAR\n{}\n{}", path,
                                           first_line(as_mnist.error), first_line(as_cifar.error)));
    }
    if (!mnist && as_mnist.error.empty()) mnist = as_mnist;
    if (!cifar && as_cifar.error.empty()) cifar = as_cifar;
  }
  return {mnist ? *mnist : by_name(Images::mnist, uses_sample), cifar ? *cifar : by_name(Images::cifar, uses_sample)};
}

void export_data(const Source& source, const fs::path& folder) {
  fs::create_directories(folder);
  const auto [train, test] = load(source);
  if (source.images == Images::mnist) {
    write_mnist(folder, "train", train);
    return write_mnist(folder, "t10k", test);
  }
  constexpr std::int64_t files = 5;
  for (std::int64_t i = 0; i < files; ++i) {
    write_cifar(folder / fmt::format("data_batch_{}.bin", i + 1),
                train.slice(train.size() * i / files, train.size() * (i + 1) / files));
  }
  write_cifar(folder / "test_batch.bin", test);
}

}  // namespace comparison
