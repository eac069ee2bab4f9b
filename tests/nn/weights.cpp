// Weight files: what they hold, what is refused, and what a failed save leaves.
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmath>
#include <cstdint>
#include <hayate/hayate.hpp>
#include <limits>
#include <string>
#include <vector>

#include "support/compare.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/host.hpp"
#include "support/scoped.hpp"

namespace hayate::test {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;
using State = std::vector<nn::NamedTensor>;

/// Has the state of PyTorch's BatchNorm1d(4), named in another order.
struct Normalisation : nn::Module {
  nn::Parameter weight{rand({4})};
  nn::Parameter bias{rand({4})};
  Tensor running_mean = rand({4});
  Tensor running_var = rand({4});
  Tensor count = randint(1, 1000, {});

  Tensor forward(const Tensor& x) override { return (x - running_mean) / running_var.sqrt() * weight + bias; }
  void members(nn::Visitor& visit) override {
    visit("running_mean", running_mean);
    visit("running_var", running_var);
    visit("num_batches_tracked", count);
    visit("weight", weight);
    visit("bias", bias);
  }
};

/// One weight under three names, two of them in one module.
struct Tied : nn::Module {
  nn::Dense dense{2, 2, {.bias = false}};
  nn::Parameter first = dense.weight;
  nn::Parameter second = dense.weight;

  Tensor forward(const Tensor& x) override { return dense(x); }
  void members(nn::Visitor& visit) override {
    visit("dense", dense);
    visit("first", first);
    visit("second", second);
  }
};

/// The model of oracle/make_weights_fixtures.py.
nn::Sequential seeded_model(int seed) {
  manual_seed(seed);
  return nn::Sequential{nn::Dense{3, 4}, Normalisation{}, nn::ReLU{}, nn::Dense{4, 2}};
}

std::vector<std::vector<double>> values_of(nn::ModuleBase& model) {
  std::vector<std::vector<double>> values;
  for (const nn::NamedTensor& named : nn::state_dict(model)) values.push_back(named.tensor.to_vector<double>());
  return values;
}

std::string safetensors(const std::string& header, const std::string& data) {
  const std::uint64_t length = header.size();
  return std::string(reinterpret_cast<const char*>(&length), sizeof length) + header + data;
}

std::string entry(const char* name, const char* dtype, const char* shape, const char* offsets) {
  return fmt::format(R"("{}":{{"data_offsets":[{}],"dtype":"{}","shape":[{}]}})", name, offsets, dtype, shape);
}

struct Fixture {
  /// What load() says of the file, having left the model as it was.
  std::string refusal() {
    const auto before = values_of(model);
    std::string error = error_of([&] { nn::load(model, path); });
    CHECK(values_of(model) == before);
    CHECK_THAT(error, Mentions({path}));
    return error;
  }

  std::string refusal_of(const std::string& bytes) {
    write_file(path, bytes);
    return refusal();
  }

  [[nodiscard]] auto files() const { return std::distance(fs::directory_iterator(folder.path()), {}); }

  TempFolder folder;
  fs::path path = folder / "model.safetensors";
  nn::Sequential model = seeded_model(1);
  nn::Sequential other = seeded_model(2);
};

TEST_CASE_METHOD(Fixture, "PyTorch's files load, in float32, float16 and bfloat16") {
  const DType dtype = GENERATE(float32, float64);
  model.to(dtype);
  nn::load(model, fmt::format("{}/weights_{}.safetensors", HAYATE_FIXTURES, GENERATE("f32", "f16", "bf16")));
  for (int position = 0; const auto& [name, value] : nn::state_dict(model)) {
    CAPTURE(name);
    const Tensor expected = position++ + arange(value.numel()).reshape(value.shape()) / 4;
    CHECK(identical(value, expected.to(name == "1.num_batches_tracked" ? int64 : dtype)));
  }
}

TEST_CASE_METHOD(Fixture, "a loaded model is the saved one, and an optimizer made earlier trains it") {
  nn::SGD sgd{other.parameters(), {.lr = 0.1}};
  nn::save(model, path);
  nn::load(other, path);
  CHECK(values_of(other) == values_of(model));
  CHECK(files() == 1);

  other(randn({5, 3})).sum().backward();
  sgd.step();
  CHECK(values_of(other) != values_of(model));
}

TEST_CASE_METHOD(Fixture, "a file has the format's bytes, aligned, whatever the locale") {
  const ScopedGermanLocale german;
  nn::save({{"flag", full({}, true)}, {"wide", full({4096}, 0.25)}, {"count", full({}, 7)}}, path);

  std::string header = fmt::format(R"({{"__metadata__":{{"format":"pt"}},{},{},{}}})", entry("count", "I64", "", "0,8"),
                                   entry("flag", "BOOL", "", "16392,16393"), entry("wide", "F32", "4096", "8,16392"));
  header.resize((header.size() + 7) / 8 * 8, ' ');
  std::string data = "\7\0\0\0\0\0\0\0"s;
  for (int i = 0; i < 4096; ++i) data += "\0\0\x80\x3e"s;
  CHECK(read_file(path) == safetensors(header, data + '\1'));

  const Tensor wide = zeros({4096});
  nn::load({{"flag", zeros({})}, {"wide", wide}, {"count", zeros({})}}, path);
  CHECK(wide.mean().item<float>() == 0.25);
}

TEST_CASE_METHOD(Fixture, "views, every dtype and odd values come back the same") {
  const Tensor matrix = randn({3, 5});
  const State saved{{"transposed", matrix.t()},
                    {"broadcast", matrix[1].expand({4, 5})},
                    {"strided", matrix.slice(1, 1, 5, 2)},
                    {"permuted", randn({2, 3, 4, 5}).permute({0, 2, 3, 1})},
                    {"empty", zeros({0, 3})},
                    {"float64", matrix.to(float64) / 3},
                    {"int64", tensor<std::int64_t>({INT64_MIN, INT64_MAX})},
                    {"uint8", arange(256).to(uint8)},
                    {"bool", matrix > 0},
                    {"\"non\\fini\" é", tensor<float>({NAN, INFINITY, -INFINITY})}};
  nn::save(saved, path);
  State loaded;
  for (const auto& [name, value] : saved) loaded.push_back({name, zeros_like(value)});
  nn::load(loaded, path);
  for (std::size_t i = 0; i < saved.size(); ++i) {
    CAPTURE(saved[i].name);
    CHECK(identical(loaded[i].tensor, saved[i].tensor));
  }
}

TEST_CASE_METHOD(Fixture, "each type that tensors lack is converted") {
  const auto loaded = [&](const char* dtype, const std::string& bytes) {
    const std::string offsets = "0," + std::to_string(bytes.size());
    write_file(path, safetensors('{' + entry("x", dtype, "", offsets.c_str()) + '}', bytes));
    const Tensor x = zeros({}, {float64});
    nn::load({{"x", x}}, path);
    return x.item<double>();
  };
  CHECK(loaded("F16", "\1\0"s) == 0x1p-24);
  CHECK(loaded("F16", "\0\xfc"s) == -std::numeric_limits<double>::infinity());
  CHECK(std::isnan(loaded("F16", "\0\x7e"s)));
  CHECK(loaded("BF16", "\x49\xc0") == -3.140625);
  CHECK(loaded("I8", "\xfe") == -2);
  CHECK(loaded("I16", "\xfe\xff") == -2);
  CHECK(loaded("I32", "\xfe\xff\xff\xff") == -2);
  CHECK(loaded("U16", "\xfe\xff") == 65534);
  CHECK(loaded("U32", "\xfe\xff\xff\xff") == 4294967294);
  CHECK(loaded("U64", "\0\0\0\0\1\0\0\0"s) == 0x1p32);
  CHECK(loaded("BOOL", "\2") == 1);
}

TEST_CASE_METHOD(Fixture, "a tied parameter is saved under each name, and loads from any") {
  Tied tied;
  nn::save(tied, path);
  const State untied{{"first", zeros({2, 2})}, {"second", zeros({2, 2})}, {"dense.weight", zeros({2, 2})}};
  nn::load(untied, path);
  for (const nn::NamedTensor& named : untied) CHECK(identical(named.tensor, tied.first));

  Tied loaded;
  SECTION("all") {}
  SECTION("one") { nn::save({untied[1]}, path); }
  nn::load(loaded, path);
  CHECK(identical(loaded.dense.weight, tied.first));

  nn::save({{"first", ones({2, 2})}, {"second", zeros({2, 2})}}, path);
  CHECK_ERROR(nn::load(loaded, path), "first and second differ", "ties");
  CHECK(identical(loaded.dense.weight, tied.first));
}

TEST_CASE_METHOD(Fixture, "a name that cannot be saved is refused") {
  const Tensor x = ones({});
  CHECK_ERROR(nn::save({{"x", x}, {"x", x}}, path), "\"x\" is taken");
  CHECK_ERROR(nn::save({{"__metadata__", x}}, path), "__metadata__");
  CHECK_ERROR(nn::save({{"caf\xe9 noir", x}}, path), "UTF-8");
  CHECK(files() == 0);
}

TEST_CASE_METHOD(Fixture, "only num_batches_tracked may be missing") {
  State state = nn::state_dict(other);
  REQUIRE(state[6].name == "1.num_batches_tracked");
  state.erase(state.begin() + 6);
  nn::save(state, path);
  auto expected = values_of(other);
  expected[6] = values_of(model)[6];
  nn::load(model, path);
  CHECK(values_of(model) == expected);
}

TEST_CASE_METHOD(Fixture, "one error lists all that does not fit") {
  State state = nn::state_dict(other);
  state[0].tensor = state[0].tensor.t();
  state[1].name = "module.0.bias";
  state[4].name = "1.moving_mean";
  state.back().tensor = zeros({1});
  nn::save(state, path);
  CHECK_THAT(refusal(), Mentions({"missing: 0.bias, 1.running_mean\n", "extra: 1.moving_mean, module.0.bias\n",
                                  "misshapen: 0.weight is [3, 4] in the file and [4, 3] in the model; 3.bias is [1]"}));
}

TEST_CASE_METHOD(Fixture, "a file cut off at any byte is refused") {
  nn::save(other, path);
  const std::string whole = read_file(path);
  CHECK_THAT(refusal_of(whole + "xy"), Mentions({"2 bytes of trailing garbage"}));
  CHECK_THAT(refusal_of(whole.substr(0, whole.size() - 33)), Mentions({"cut off", "before 3.bias, 3.weight"}));
  for (std::size_t size = whole.size() - 33; size > 0; --size) {
    CAPTURE(size);
    fs::resize_file(path, size);
    CHECK_ERROR(nn::load(model, path), "is cut off");
  }
}

TEST_CASE_METHOD(Fixture, "a bad header is named with its cause") {
  const auto check = [&](const std::string& entries, const std::string& cause) {
    CHECK_THAT(refusal_of(safetensors('{' + entries + '}', "12345678")), Mentions({cause}));
  };
  check(entry("a", "F32", "2", "8,16"), "offsets outside itself");
  check(entry("a", "F32", "2", "0,8") + ',' + entry("b", "F32", "1", "4,8"), "a and b overlap");
  check(entry("a", "F32", "1", "4,8"), "gap before a");
  check(entry("a", "F32", "3", "0,8"), "a is F32 [3], which does not match its offsets 0 to 8");
  check(entry("a", "F32", "2", "8,0"), "does not match");
  check(entry("a", "F32", "4611686018427387906", "0,8"), "does not match");  // Times 4, it wraps round to 8.
  check(entry("a", "F8_E4M3", "8", "0,8"), "a in dtype F8_E4M3");
  for (const char* shape : {"-2", "2.5", "\"2\""}) check(entry("a", "F32", shape, "0,8"), "a needs a dtype, a shape");
  check(entry("a", "F32", "2", "0"), "two data_offsets");
  check(R"("a":5)", "a needs a dtype");
  check(R"("a":)", "not JSON");
  check(entry("0.bias", "F32", "1,1,1,1,1,1,1,1,2", "0,8"), "0.bias is [1, 1, 1, 1, 1, 1, 1, 1, 2] in the file");
  CHECK_THAT(refusal_of("\xff\xff\xff\xff\xff\xff\xff\xff{}"),
             Mentions({"18446744073709551615 bytes, past the limit"}));
}

TEST_CASE_METHOD(Fixture, "another kind of file is named for what it is") {
  CHECK_THAT(refusal(), Mentions({"No such file"}));
  CHECK_THAT(refusal_of(""), Mentions({"is empty"}));
  CHECK_THAT(refusal_of("PK\3\4 and so on"), Mentions({"torch.save", "save_file"}));
  CHECK_THAT(refusal_of("version https://git-lfs.github.com"), Mentions({"Git LFS"}));
  CHECK_THAT(refusal_of("<!DOCTYPE html>"), Mentions({"HTML page"}));
  CHECK_THAT(refusal_of("anything else"), Mentions({"not a safetensors file"}));
  CHECK_ERROR(nn::load(model, folder.path()), "not a regular file");
}

TEST_CASE_METHOD(Fixture, "a pending data error stops a save, and a load") {
  const auto spoil = [] {
    const Tensor loss = nn::cross_entropy(zeros({1, 2}), full({1}, 7));
    flush();
  };
  spoil();
  CHECK_ERROR(nn::save(other, path), "label 7");
  CHECK(files() == 0);

  nn::save(other, path);
  const auto before = values_of(model);
  spoil();
  CHECK_ERROR(nn::load(model, path), "label 7");
  CHECK(values_of(model) == before);
}

TEST_CASE_METHOD(Fixture, "a full disk or a killed writer leaves the whole old file") {
  nn::save(model, path);
  const std::string old = read_file(path);
  const std::size_t room = GENERATE_COPY(as<std::size_t>{}, 0, 100, old.size() - 1);
  SECTION("a full disk") {
    const std::string error = error_of([&] {
      const ScopedFileSizeLimit limit(room);
      nn::save(other, path);
    });
    CHECK_THAT(error, Mentions({path, "cannot be written"}));
    CHECK(files() == 1);
  }
  SECTION("a killed writer") {
    // From host memory, so that the child needs none of the threads that it does not inherit.
    const State state{{"x", tensor(std::vector<float>(old.size()))}};
    const pid_t writer = fork();
    if (writer == 0) {
      const ScopedFileSizeLimit limit(room, [](int /*signal*/) { kill(getpid(), SIGKILL); });
      error_of([&] { nn::save(state, path); });
      _exit(0);
    }
    int status = 0;
    REQUIRE(waitpid(writer, &status, 0) == writer);
    CHECK((WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL));
  }
  CHECK(read_file(path) == old);
}

TEST_CASE_METHOD(Fixture, "a new file follows the umask, and a replaced one keeps its permissions") {
  const mode_t previous = umask(027);
  nn::save(model, path);
  CHECK(fs::status(path).permissions() == fs::perms{0640});
  fs::permissions(path, fs::perms{0604});
  nn::save(other, path);
  CHECK(fs::status(path).permissions() == fs::perms{0604});
  umask(previous);

  fs::permissions(path, fs::perms::owner_read);
  if (geteuid() != 0) CHECK_ERROR(nn::save(model, path), path, "Permission denied");
}

TEST_CASE_METHOD(Fixture, "saving to a link replaces its file whole, and leaves it a link") {
  const fs::path link = folder / "links/latest";
  fs::create_directory(folder / "links");
  fs::create_symlink("../model.safetensors", link);
  nn::save(model, link);  // The link leads nowhere yet.
  const std::string old = read_file(path);
  CHECK(!error_of([&] {
           const ScopedFileSizeLimit limit(100);
           nn::save(other, link);
         }).empty());
  CHECK(read_file(path) == old);

  nn::save(other, link);
  CHECK(fs::is_symlink(link));
  nn::load(model, path);
  CHECK(values_of(model) == values_of(other));
}

TEST_CASE_METHOD(Fixture, "a pipe is written through") {
  nn::save(model, path);
  const std::string expected = read_file(path);
  const fs::path pipe = folder / "pipe";
  REQUIRE(mkfifo(pipe.c_str(), S_IRUSR | S_IWUSR) == 0);
  const int reader = open(pipe.c_str(), O_RDONLY | O_NONBLOCK);
  nn::save(model, pipe);
  std::string received(expected.size(), '\0');
  CHECK(read(reader, received.data(), received.size()) == std::ssize(expected));
  close(reader);
  CHECK(received == expected);
  CHECK(fs::is_fifo(pipe));
}

TEST_CASE_METHOD(Fixture, "a place that cannot be written is named") {
  CHECK_ERROR(nn::save(model, folder / "absent/x"), folder / "absent/x", "No such file");
  CHECK_ERROR(nn::save(model, folder.path()), folder.path(), "directory");
  CHECK_ERROR(nn::save(model, ""), "No such file");
  fs::create_symlink(path, path);
  CHECK_ERROR(nn::save(model, path), path, "symbolic links");
}

}  // namespace
}  // namespace hayate::test
