// CIFAR's files in every form, whole and damaged.
#include <algorithm>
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
using datasets::cifar;
using datasets::cifar10;
using datasets::cifar100;

constexpr std::size_t image_size = 3 * 32 * 32;

/// A random data set in the format of CIFAR-10 or CIFAR-100.
struct FakeCifar {
  explicit FakeCifar(int fine_classes, int images_per_file = 2) {
    std::vector<std::string> names{"train.bin", "test.bin"};
    if (fine_classes == 10) {
      names = {"data_batch_1.bin", "data_batch_2.bin", "data_batch_3.bin",
               "data_batch_4.bin", "data_batch_5.bin", "test_batch.bin"};
      classes = {10};
      folder = "cifar-10-batches-bin/";
      archive = "cifar-10-binary";
    }
    std::minstd_rand random(fine_classes);
    for (const std::string& name : names) {
      std::string bytes;
      for (int image = 0; image < images_per_file; ++image) {
        for (const int bound : classes) bytes += static_cast<char>(random() % bound);
        for (std::size_t i = 0; i < image_size; ++i) bytes += static_cast<char>(random());
      }
      files.emplace_back(name, bytes);
    }
  }

  void write(const fs::path& place) const {
    for (const auto& [name, bytes] : files) write_file(place / name, bytes);
  }

  /// Out of order and among other files, as published.
  [[nodiscard]] std::string as_tar() const {
    Members members{{folder + "readme.html", "<html>"}, {folder + "._" + files[0].first, "from macOS"}};
    for (const std::size_t i : {0, 2, 3, 5, 4, 1}) {
      if (i < files.size()) members.emplace_back(folder + files[i].first, files[i].second);
    }
    return tar(members);
  }

  [[nodiscard]] bool equals(const datasets::Splits& splits, bool coarse = false) const {
    const int label = coarse ? 0 : static_cast<int>(classes.size()) - 1;
    const auto holds = [&](const datasets::Dataset& data, const std::string& bytes) {
      const Tensor records = tensor(std::vector<std::uint8_t>(bytes.begin(), bytes.end()))
                                 .reshape({-1, static_cast<std::int64_t>(classes.size() + image_size)});
      const auto [inputs, targets] = data.batch(0, data.size());
      return identical(inputs, records.slice(1, std::ssize(classes)).reshape({-1, 3, 32, 32}) / 255) &&
             identical(targets, records.select(1, label).to(int64)) && data.classes() == classes[label];
    };
    std::string train;
    for (std::size_t i = 0; i + 1 < files.size(); ++i) train += files[i].second;
    return holds(splits.train, train) && holds(splits.test, files.back().second);
  }

  std::vector<int> classes{20, 100};
  std::string folder = "cifar-100-binary/";
  std::string archive = "cifar-100-binary";
  Members files;
};

struct Fixture {
  /// Writes a file in the folder, and returns its path.
  [[nodiscard]] fs::path file(const std::string& name, const std::string& bytes) const {
    write_file(folder / name, bytes);
    return folder / name;
  }

  TempFolder folder;
  FakeCifar ten{10};
  FakeCifar hundred{100};
};

TEST_CASE_METHOD(Fixture, "CIFAR is read in every form that people have") {
  const bool is_ten = GENERATE(true, false);
  const FakeCifar& data = is_ten ? ten : hundred;
  fs::path path = folder.path();
  SECTION("the folder of files") { data.write(path); }
  SECTION("its parent") { data.write(path / data.folder); }
  SECTION("within a folder named after the archive") { data.write(path / data.archive / data.folder); }
  SECTION("the archive, by any name") { path = file("download (1)", gzip(data.as_tar())); }
  SECTION("a folder with the archive") { write_file(path / (data.archive + ".tar.gz"), gzip(data.as_tar())); }
  SECTION("a folder with the plain archive") { write_file(path / (data.archive + ".tar"), data.as_tar()); }
  SECTION("plain, named .gz") { path = file(data.archive + ".tar.gz", data.as_tar()); }
  SECTION("unpacked, beside the archive and the Python edition") {
    data.write(path / data.folder);
    for (const char* name : {"cifar-10-python.tar.gz", "cifar-100-python.tar.gz"}) write_file(path / name, "unread");
    write_file(path / (data.archive + ".tar.gz"), "unread");
  }
  CHECK(data.equals(is_ten ? cifar10(path) : cifar100(path)));
  CHECK(data.equals(cifar(path)));
  if (!is_ten) CHECK(data.equals(cifar100(path, {.coarse_labels = true}), /*coarse=*/true));
}

TEST_CASE_METHOD(Fixture, "CIFAR's files may differ in length") {
  ten.files[1] = FakeCifar(10, 35).files[1];
  ten.files[2].second.resize(image_size + 1);
  CHECK(ten.equals(cifar10(file("archive", ten.as_tar()))));
}

TEST_CASE_METHOD(Fixture, "one CIFAR is never taken for the other") {
  hundred.write(folder / hundred.folder);
  CHECK_ERROR(cifar10(folder.path()), folder.path(), "holds CIFAR-100, expected CIFAR-10");
  CHECK_ERROR(cifar10(file("a.tar", hundred.as_tar())), "a.tar", "holds CIFAR-100, expected CIFAR-10");
  CHECK_ERROR(cifar100(file("b.tar", ten.as_tar())), "b.tar", "holds CIFAR-10, expected CIFAR-100");

  ten.write(folder / ten.folder);
  CHECK(ten.equals(cifar10(folder.path())));
  CHECK(hundred.equals(cifar100(folder.path())));
  CHECK_ERROR(cifar(folder.path()), "ambiguous", folder / "cifar-10-batches-bin", folder / "cifar-100-binary");
  CHECK_ERROR(cifar(file("both.tar", tar({ten.files[0], hundred.files[0]}))), "ambiguous");
}

TEST_CASE_METHOD(Fixture, "CIFAR's Python edition gets the name of the one to use") {
  const auto [stem, inner, first, binary] = GENERATE(table<std::string, std::string, std::string, std::string>(
      {{"cifar-10-python", "cifar-10-batches-py/", "data_batch_1", "cifar-10-binary.tar.gz"},
       {"cifar-100-python", "cifar-100-python/", "train", "cifar-100-binary.tar.gz"}}));
  const std::string pickle = "\x80\x02}q";
  const fs::path unpacked = file("unpacked/" + inner + first, pickle);
  const fs::path packed = file("packed/" + stem + ".tar.gz", gzip(tar({{inner + first, pickle}})));
  const fs::path renamed = file("renamed/" + first + ".bin", pickle);
  for (const fs::path& path :
       {unpacked, unpacked.parent_path(), folder / "unpacked", packed, folder / "packed", renamed.parent_path()}) {
    CHECK_THAT(error_of([&] { (void)cifar(path); }), Mentions({path, "Python edition", binary}));
  }
}

TEST_CASE_METHOD(Fixture, "a missing CIFAR file's message says what was looked for") {
  CHECK_ERROR(cifar10(folder / "nowhere"), folder / "nowhere", "No such file");
  CHECK_ERROR(cifar(folder.path()), "looked for", "data_batch_1.bin", "cifar-10-binary.tar.gz", "train.bin");
  CHECK_ERROR(cifar10(file("other.tar", tar({{"notes", "x"}}))), "other.tar", "looked for", "data_batch_1.bin");
  CHECK_ERROR(cifar10(file("part.tar", tar({ten.files[0]}))), "part.tar", "lacks data_batch_2.bin, data_batch_3.bin");
  CHECK_ERROR(cifar10(file("twice.tar", tar({ten.files[0], ten.files[0]}))), "twice.tar", "second file");
  ten.write(folder.path());
  CHECK_ERROR(cifar10(folder / "test_batch.bin"), "give the folder");
  fs::remove(folder / "data_batch_4.bin");
  CHECK_ERROR(cifar10(folder.path()), folder.path(), "lacks data_batch_4.bin");
}

TEST_CASE_METHOD(Fixture, "a bad CIFAR file is named with its cause, unpacked or not") {
  const auto check = [&](FakeCifar data, const std::string& bytes, const std::string& cause) {
    data.files[1].second = bytes;
    const TempFolder place;
    data.write(place.path());
    CHECK_ERROR(cifar(place.path()), place / data.files[1].first, cause);
    CHECK_ERROR(cifar(file("a.tar.gz", gzip(data.as_tar()))), data.files[1].first, "a.tar.gz", cause);
  };
  const std::string image(image_size, 'x');
  check(ten, "", "is empty");
  check(ten, "<!DOCTYPE html>", "HTML page");
  check(ten, ten.files[1].second.substr(0, 5000), "is cut off: its 5000 bytes");
  check(ten, hundred.files[1].second, "has records of CIFAR-100, expected CIFAR-10");
  check(hundred, ten.files[1].second, "has records of CIFAR-10, expected CIFAR-100");
  check(ten, "\x09" + image + "\x0a" + image, "label out of range: 10 at index 1, expected 0 to 9");
  check(hundred, "\x14\x01" + image, "label out of range: 20 at index 0, expected 0 to 19");
  check(hundred, "\x01\xff" + image, "label out of range: 255 at index 0, expected 0 to 99");
}

TEST_CASE_METHOD(Fixture, "a damaged CIFAR archive is refused") {
  const std::string plain = ten.as_tar();
  std::string packed = gzip(plain);
  for (const std::string& bytes : {plain, packed}) {
    for (const std::size_t size : {600, 3000, 20'000, 36'000}) {
      CAPTURE(size);
      CHECK_ERROR(cifar10(file("cut", bytes.substr(0, size))), folder / "cut", "is cut off");
    }
  }
  CHECK_ERROR(cifar10(file("cut", packed.substr(0, packed.size() - 1))), "is cut off");
  packed[packed.size() - 8] ^= 1;
  CHECK_ERROR(cifar10(file("flipped", packed)), "CRC");
  CHECK_ERROR(cifar10(file("page", "<html>")), "HTML page");
  CHECK_ERROR(cifar10(file("empty", "")), "is empty");
  CHECK_ERROR(cifar10(file("text", std::string(2000, 'x'))), "not a tar archive");
}

TEST_CASE_METHOD(Fixture, "CIFAR's pixels are allocated once, unpacked or not") {
  const FakeCifar large(10, 100);
  fs::path path = folder.path();
  SECTION("unpacked") { large.write(path); }
  SECTION("an archive") { path = file("archive", large.as_tar()); }
  const Allocations used = allocations_of([&] { (void)cifar10(path); });
  CHECK(used.bytes < 600 * image_size * 3 / 2);
}

}  // namespace
}  // namespace hayate::test
