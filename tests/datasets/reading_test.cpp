// MNIST's files in every form, whole and damaged.
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <hayate/core.hpp>
#include <hayate/datasets.hpp>
#include <random>
#include <string>
#include <vector>

#include "datasets/allocations.hpp"
#include "datasets/file_formats.hpp"
#include "support/compare.hpp"
#include "support/errors.hpp"
#include "support/scoped.hpp"

namespace hayate::test {
namespace {

namespace fs = std::filesystem;
using datasets::fashion_mnist;
using datasets::mnist;

constexpr std::size_t image_size = 28 * 28;
constexpr auto train_images = "train-images-idx3-ubyte";
constexpr auto train_labels = "train-labels-idx1-ubyte";
constexpr auto html_page = "<!DOCTYPE html>\n<html><body>403 Forbidden</body></html>";

struct Array {
  std::string idx_name;
  std::string npy_name;
  std::vector<std::uint32_t> sizes;
  std::string values;

  [[nodiscard]] std::string as_idx() const { return idx(sizes, values); }
  [[nodiscard]] Tensor as_tensor() const { return tensor(std::vector<std::uint8_t>(values.begin(), values.end())); }
};

std::string unchanged(const std::string& text) { return text; }
std::string with_gz(const std::string& name) { return name + ".gz"; }
std::string dotted(const std::string& name) { return std::string(name).replace(name.find("-idx"), 1, "."); }
using Transform = std::string (*)(const std::string&);

/// A random data set in MNIST's format, with two test images.
struct FakeMnist {
  explicit FakeMnist(std::uint32_t seed = 0, std::uint32_t size = 3) {
    std::mt19937 random(seed);
    const auto draw = [&](std::size_t count, unsigned bound) {
      std::string values(count, '\0');
      for (char& value : values) value = static_cast<char>(random() % bound);
      return values;
    };
    arrays = {{{train_images, "x_train.npy", {size, 28, 28}, draw(size * image_size, 256)},
               {train_labels, "y_train.npy", {size}, draw(size, 10)},
               {"t10k-images-idx3-ubyte", "x_test.npy", {2, 28, 28}, draw(2 * image_size, 256)},
               {"t10k-labels-idx1-ubyte", "y_test.npy", {2}, draw(2, 10)}}};
  }

  [[nodiscard]] const Array& images() const { return arrays[0]; }
  [[nodiscard]] const Array& labels() const { return arrays[1]; }

  void write_idx(const fs::path& folder, Transform name = unchanged, Transform encode = unchanged) const {
    for (const Array& array : arrays) write_file(folder / name(array.idx_name), encode(array.as_idx()));
  }

  [[nodiscard]] std::map<std::string, std::string> npy_files() const {
    std::map<std::string, std::string> files;
    for (const Array& array : arrays) files[array.npy_name] = npy(array.sizes, array.values);
    return files;
  }

  [[nodiscard]] bool equals(const datasets::Splits& splits) const {
    const auto holds = [](const datasets::Dataset& data, const Array& images, const Array& labels) {
      const auto [inputs, targets] = data.batch(0, data.size());
      return identical(inputs, images.as_tensor().reshape({-1, 1, 28, 28}) / 255) &&
             identical(targets, labels.as_tensor().to(int64)) && data.classes() == 10;
    };
    return holds(splits.train, arrays[0], arrays[1]) && holds(splits.test, arrays[2], arrays[3]);
  }

  std::array<Array, 4> arrays;
};

struct Fixture {
  /// What mnist() says when the file `name` holds `bytes` and the other three are sound.
  [[nodiscard]] std::string error_with(const std::string& name, const std::string& bytes) const {
    data.write_idx(folder.path());
    write_file(folder / name, bytes);
    return error_of([&] { (void)mnist(folder.path()); });
  }

  [[nodiscard]] std::string error_with_npz(const std::string& bytes) const {
    write_file(folder / "mnist.npz", bytes);
    return error_of([&] { (void)mnist(folder.path()); });
  }

  /// What mnist() says of an .npz whose x_train has `to` in place of `from`.
  [[nodiscard]] std::string error_with_npy_edit(const std::string& from, const std::string& to) const {
    auto files = data.npy_files();
    std::string& file = files["x_train.npy"];
    file.replace(file.find(from), from.size(), to);
    file[8] = static_cast<char>(file[8] + to.size() - from.size());  // The header's length.
    return error_with_npz(zip(files, Compression::deflated));
  }

  [[nodiscard]] std::string path_of(const std::string& name) const { return folder / name; }

  TempFolder folder;
  FakeMnist data;
};

TEST_CASE_METHOD(Fixture, "IDX files are read in every form that people have") {
  SECTION("gzipped") { data.write_idx(folder.path(), with_gz, gzip); }
  SECTION("plain") { data.write_idx(folder.path()); }
  SECTION("plain, named .gz") { data.write_idx(folder.path(), with_gz); }
  SECTION("gzipped, not named so") { data.write_idx(folder.path(), unchanged, gzip); }
  SECTION("gzipped in several members") {
    data.write_idx(folder.path(), with_gz, [](const std::string& bytes) {
      return gzip(bytes.substr(0, 9)) + gzip("") + gzip(bytes.substr(9));
    });
  }
  SECTION("dotted") { data.write_idx(folder.path(), dotted); }
  SECTION("each in a folder of its own name") {
    data.write_idx(folder.path(), [](const std::string& name) { return name + "/" + name; });
  }
  SECTION("dotted, each in a folder that is not") {
    data.write_idx(folder.path(), [](const std::string& name) { return name + "/" + dotted(name); });
  }
  SECTION("both in folders and dotted, as Kaggle has them") {
    data.write_idx(folder.path(), [](const std::string& name) { return name + "/" + name; });
    data.write_idx(folder.path(), dotted);
  }
  SECTION("both plain and gzipped under MNIST/raw, as torchvision has them") {
    data.write_idx(folder / "MNIST/raw");
    data.write_idx(folder / "MNIST/raw", with_gz, gzip);
    CHECK(data.equals(mnist(folder / "MNIST")));
  }
  CHECK(data.equals(mnist(folder.path())));
}

TEST_CASE_METHOD(Fixture, "mnist.npz is read as the file or its folder, stored or deflated") {
  write_file(folder / "mnist.npz", zip(data.npy_files(), GENERATE(Compression::stored, Compression::deflated)));
  CHECK(data.equals(mnist(folder / "mnist.npz")));
  CHECK(data.equals(mnist(folder.path())));
}

TEST_CASE_METHOD(Fixture, "each data set takes its own files from a folder that has both") {
  const FakeMnist fashion(1);
  SECTION("torchvision's") {
    data.write_idx(folder / "MNIST/raw");
    fashion.write_idx(folder / "FashionMNIST/raw");
  }
  SECTION("Keras's") {
    write_file(folder / "mnist.npz", zip(data.npy_files(), Compression::deflated));
    fashion.write_idx(folder / "fashion-mnist", with_gz, gzip);
  }
  CHECK(data.equals(mnist(folder.path())));
  CHECK(fashion.equals(fashion_mnist(folder.path())));
}

TEST_CASE_METHOD(Fixture, "one data set is never taken for the other") {
  data.write_idx(folder / "FashionMNIST/raw");
  CHECK_ERROR(mnist(folder.path()), "another data set", path_of("FashionMNIST/raw"));
  CHECK(data.equals(mnist(folder / "FashionMNIST/raw")));
}

TEST_CASE_METHOD(Fixture, "two copies in one folder are ambiguous, unless one lies directly in it") {
  data.write_idx(folder / "MNIST/raw");
  write_file(folder / "mnist.npz", zip(data.npy_files(), Compression::stored));
  CHECK_ERROR(mnist(folder.path()), folder.path(), "ambiguous", "MNIST/raw and mnist.npz");

  const FakeMnist direct(1);
  direct.write_idx(folder.path());
  CHECK(direct.equals(mnist(folder.path())));
}

TEST_CASE_METHOD(Fixture, "a missing file's message says what was looked for") {
  CHECK_ERROR(mnist(folder / "nowhere"), path_of("nowhere"), "No such file");
  CHECK_ERROR(mnist(folder.path()), folder.path(), "looked for", train_images, "MNIST/raw", "mnist.npz");
  data.write_idx(folder.path());
  CHECK_ERROR(mnist(folder / train_images), path_of(train_images), "give the folder");
  fs::remove(folder / train_labels);
  CHECK_ERROR(mnist(folder.path()), folder.path(), "train-labels-idx1-ubyte.gz", "train-labels.idx1-ubyte");
}

TEST_CASE_METHOD(Fixture, "a file that cannot be read is named") {
  data.write_idx(folder.path());
  fs::remove(folder / train_labels);
  SECTION("a broken link") {
    fs::create_symlink("gone", folder / train_labels);
    CHECK_ERROR(mnist(folder.path()), path_of(train_labels), "cannot be opened", "No such file");
  }
  SECTION("a pipe, which would block for ever") {
    REQUIRE(mkfifo(path_of(train_labels).c_str(), S_IRUSR) == 0);
    CHECK_ERROR(mnist(folder.path()), path_of(train_labels), "not a regular file");
  }
}

TEST_CASE_METHOD(Fixture, "a bad IDX file is named with its cause, plain or gzipped") {
  const Transform encode = GENERATE(as<Transform>{}, unchanged, gzip);
  const auto check = [&](const std::string& name, const std::string& bytes, const std::string& cause) {
    CHECK_THAT(error_with(name, encode(bytes)), Mentions({path_of(name), cause}));
  };
  check(train_images, "", "is empty");
  check(train_images, html_page, "HTML page");
  check(train_images, "version https://git-lfs", "not an IDX file: it starts with \"version https://git-lfs\"");
  check(train_images, data.labels().as_idx(), "swapped");
  check(train_labels, data.images().as_idx(), "swapped");
  check(train_images, data.images().as_idx().substr(0, 116), "[3, 28, 28], which takes 2352 bytes, but 100 follow");
  check(train_images, data.images().as_idx() + "xy", "trailing garbage");
  check(train_images, data.images().as_idx().replace(2, 1, "\x0d"), "IDX type 13");
  check(train_images, idx({3, 14, 56}, data.images().values), "has shape [3, 14, 56], expected images [N, 28, 28]");
  check(train_images, idx({0, 28, 28}, ""), "no images");
  check(train_images, idx(std::vector<std::uint32_t>(9, 1), "x"), "more than a tensor can hold");
  check(train_labels, idx({3}, {9, 10, 0}), "label out of range: 10 at index 1");
  check(train_labels, idx({3}, {0, 0, '\xff'}), "label out of range: 255 at index 2");
  CHECK_THAT(error_with(train_labels, encode(idx({2}, {1, 2}))),
             Mentions({path_of(train_images), "3 images", path_of(train_labels), "2 labels"}));
}

TEST_CASE_METHOD(Fixture, "damage around sound gzip data is noticed") {
  std::string bytes = gzip(data.images().as_idx());
  CHECK_THAT(error_with(train_images, bytes + html_page), Mentions({path_of(train_images), "trailing garbage"}));
  bytes[bytes.size() - 8] ^= 1;
  CHECK_THAT(error_with(train_images, bytes), Mentions({path_of(train_images), "CRC"}));
}

TEST_CASE_METHOD(Fixture, "a bad .npz file is named with its cause") {
  const std::string path = path_of("mnist.npz");
  CHECK_THAT(error_with_npz(""), Mentions({path, "is empty"}));
  CHECK_THAT(error_with_npz(html_page), Mentions({path, "HTML page"}));
  CHECK_THAT(error_with_npy_edit("|u1", "<f4"), Mentions({path, "x_train.npy", "<f4", "uint8"}));
  CHECK_THAT(error_with_npy_edit("False", "True"), Mentions({path, "Fortran order"}));
  CHECK_THAT(error_with_npy_edit("shape", "sizes"), Mentions({path, "lacks 'shape'"}));
  CHECK_THAT(error_with_npy_edit("(3,", "(-3,"), Mentions({path, "claims shape (-3,"}));
  CHECK_THAT(error_with_npy_edit("(3,", "(99999999999999999999,"), Mentions({path, "claims shape (9999"}));
  CHECK_THAT(error_with_npy_edit("(3,", "(2,"), Mentions({path, "trailing garbage"}));
  CHECK(error_with_npy_edit("(3,", "(3L,").empty());

  auto files = data.npy_files();
  std::string flipped = zip(files, Compression::stored);
  flipped[flipped.find(data.images().values)] ^= 1;
  CHECK_THAT(error_with_npz(flipped), Mentions({path, "x_train.npy", "CRC"}));
  files.erase("y_test.npy");
  CHECK_THAT(error_with_npz(zip(files, Compression::stored)), Mentions({path, "no member y_test.npy"}));
}

TEST_CASE_METHOD(Fixture, "a header that claims too many images causes no large allocation") {
  const std::uint32_t claim = GENERATE(1U << 31, 1U << 21, ~0U);
  const std::string bytes = idx({claim, 28, 28}, data.images().values);
  const Mentions the_claim{"claims shape [" + std::to_string(claim) + ", 28, 28]"};
  const Allocations used = allocations_of([&] {
    CHECK_THAT(error_with(train_images, bytes), the_claim);
    CHECK_THAT(error_with(train_images, gzip(bytes)), the_claim);
    CHECK_THAT(Fixture().error_with_npy_edit("(3,", "(" + std::to_string(claim) + ","), the_claim);
  });
  CHECK(used.bytes < 2'000'000);
}

TEST_CASE_METHOD(Fixture, "a file cut off at any byte is refused") {
  const FakeMnist small(0, 1);
  small.write_idx(folder.path());
  std::string name = train_images;
  std::string bytes = small.images().as_idx();
  fs::path given = folder.path();
  SECTION("plain") {}
  SECTION("gzipped") { bytes = gzip(bytes); }
  SECTION("npz") {
    name = "mnist.npz";
    bytes = zip(small.npy_files(), Compression::deflated);
    given /= name;
  }
  write_file(folder / name, bytes);
  REQUIRE(small.equals(mnist(given)));
  for (std::size_t size = bytes.size(); size-- > 0;) {
    CAPTURE(size);
    fs::resize_file(folder / name, size);
    // One byte is too few to tell a format by.
    CHECK_ERROR(mnist(given), path_of(name), size > 1 ? "is cut off" : "is ");
  }
}

TEST_CASE_METHOD(Fixture, "a flipped bit in a compressed file is refused or changes nothing") {
  const bool is_npz = GENERATE(false, true);
  const std::string name = is_npz ? "mnist.npz" : train_images;
  const std::string sound = is_npz ? zip(data.npy_files(), Compression::deflated) : gzip(data.images().as_idx());
  if (!is_npz) data.write_idx(folder.path());
  std::mt19937 random(1);
  for (int trial = 0; trial < 300; ++trial) {
    CAPTURE(is_npz, trial);
    std::string bytes = sound;
    bytes[random() % bytes.size()] ^= static_cast<char>(1 << trial % 8);
    write_file(folder / name, bytes);
    bool unharmed = false;
    const std::string error = error_of([&] { unharmed = data.equals(mnist(folder.path())); });
    CAPTURE(error);
    CHECK((unharmed || error.find(path_of(name)) != std::string::npos));
  }
}

TEST_CASE_METHOD(Fixture, "the pixels are allocated once, in every form") {
  const FakeMnist large(0, 3000);
  SECTION("plain") { large.write_idx(folder.path()); }
  SECTION("gzipped") { large.write_idx(folder.path(), with_gz, gzip); }
  SECTION("npz") { write_file(folder / "mnist.npz", zip(large.npy_files(), Compression::deflated)); }
  const std::size_t pixels = large.images().values.size();
  const std::int64_t held_before = execution_stats().tensor_bytes;
  const Allocations used = allocations_of([&] {
    const datasets::Splits splits = mnist(folder.path());
    synchronize();
    CHECK(execution_stats().tensor_bytes - held_before < static_cast<std::int64_t>(pixels * 11 / 10));
  });
  CHECK(used.bytes < pixels * 3 / 2);
  CHECK(large.equals(mnist(folder.path())));
}

TEST_CASE("the sample is 5,000 + 1,000 class-balanced images of Fashion-MNIST") {
  const auto [train, test] = datasets::by_name("sample");
  for (const auto& [split, per_class] : {std::pair{train, 500}, std::pair{test, 100}}) {
    REQUIRE(split.size() == std::int64_t{10} * per_class);
    CHECK(split.sample_shape() == Shape{1, 28, 28});
    const std::vector<std::int64_t> labels = split.batch(0, split.size()).targets.to_vector<std::int64_t>();
    for (int label = 0; label < 10; ++label) CHECK(std::ranges::count(labels, label) == per_class);
  }
  // The published set starts with an ankle boot whose pixels add up to this.
  const auto [image, label] = train.batch(0, 1);
  CHECK(label.item<int>() == 9);
  CHECK(image.sum().item<float>() * 255 == Approx(76247));
}

TEST_CASE("an unknown name gets the list of known ones") {
  CHECK(datasets::names().size() == 5);
  CHECK_ERROR(datasets::by_name("mnsit"), "mnsit", "mnist, fashion-mnist, cifar10, cifar100, sample");
}

}  // namespace
}  // namespace hayate::test
