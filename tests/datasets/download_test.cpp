// Downloads and the cache, against a server inside the test.
#include <fcntl.h>
#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <future>
#include <hayate/datasets.hpp>
#include <latch>
#include <optional>
#include <string>
#include <vector>

#include "datasets/file_formats.hpp"
#include "datasets/loopback_server.hpp"
#include "support/errors.hpp"
#include "support/host.hpp"
#include "support/scoped.hpp"

namespace hayate::test {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using Strings = std::vector<std::string>;

// A test vector of FIPS 180-2.
const std::string contents(1'000'000, 'a');
constexpr auto sha256 = "cdc76e5c9914fb9281a1c7e284d73e67f1809a48a497200e046d39ccc7112cd0";

class [[nodiscard]] ScopedVariable {
 public:
  ScopedVariable(const char* name, const std::string& value) : name_(name) {
    if (const char* previous = std::getenv(name)) previous_ = previous;
    setenv(name, value.c_str(), 1);
  }
  ~ScopedVariable() { previous_ ? setenv(name_, previous_->c_str(), 1) : unsetenv(name_); }
  ScopedVariable(const ScopedVariable&) = delete;
  ScopedVariable& operator=(const ScopedVariable&) = delete;

 private:
  const char* name_;
  std::optional<std::string> previous_;
};

class [[nodiscard]] ScopedStderr {
 public:
  explicit ScopedStderr(const fs::path& path) {
    const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_NOCTTY, S_IRUSR | S_IWUSR);
    dup2(file, STDERR_FILENO);
    close(file);
  }
  ~ScopedStderr() {
    dup2(previous_, STDERR_FILENO);
    close(previous_);
  }
  ScopedStderr(const ScopedStderr&) = delete;
  ScopedStderr& operator=(const ScopedStderr&) = delete;

 private:
  int previous_ = dup(STDERR_FILENO);
};

/// The first folder of the target names a mirror, and how it behaves.
void play_mirror(const std::string& target, const Connection& client) {
  const std::string mirror = target.substr(1, target.find('/', 1) - 1);
  if (mirror == "good") {
    client.answer(200, contents);
  } else if (mirror == "html") {
    client.answer(200, "\n<html><body>Sign in to the network</body></html>");
  } else if (mirror == "altered") {
    client.answer(200, "b" + contents.substr(1));
  } else if (mirror == "dropped") {
    client.send_head(200, contents.size());
    client.send("aaaa");
  } else if (mirror == "silent") {
    client.wait_for_hangup();
  } else if (mirror == "moved") {
    client.send_head(302, 0, "Location: /good/data.bin");
  } else if (mirror == "looping") {
    client.send_head(302, 0, "Location: " + target);
  } else {
    client.answer(404, "<html>Not Found</html>");
  }
}

/// A mirror that sends half of the file, and the rest once it is let.
struct GatedMirror {
  explicit GatedMirror(int clients) : all_halfway(clients) {}

  std::latch all_halfway;
  std::latch may_finish{1};
  LoopbackServer server{[this](const std::string& /*target*/, const Connection& client) {
    const std::string half = contents.substr(contents.size() / 2);
    client.send_head(200, contents.size());
    client.send(half);
    all_halfway.count_down();
    may_finish.wait();
    client.send(half);
  }};
};

struct Fixture {
  fs::path fetch(const Strings& mirrors, const datasets::DownloadOptions& options = {}) const {
    datasets::RemoteFile file{.name = "data.bin", .sha256 = sha256, .mirrors = {}};
    for (const std::string& mirror : mirrors) file.mirrors.push_back(server.url("/" + mirror));
    return datasets::download(file, cache, options);
  }

  [[nodiscard]] Strings kept() const {
    Strings names;
    for (const fs::directory_entry& entry : fs::directory_iterator(cache)) names.push_back(entry.path().filename());
    return names;
  }

  [[nodiscard]] std::string printed() const { return read_file(folder / "stderr"); }

  TempFolder folder;
  fs::path cache = folder / "cache/files";
  LoopbackServer server{play_mirror};
  ScopedStderr capture{folder / "stderr"};
  ScopedVariable cache_home{"XDG_CACHE_HOME", folder / "cache"};
  ScopedVariable own_mirror{"HAYATE_MIRROR", server.url("/html")};
  // No request leaves the machine: ours pass by any proxy, and one for a built-in mirror would end at our server.
  ScopedVariable direct{"no_proxy", "127.0.0.1"};
  ScopedVariable fence{"https_proxy", server.url()};
};

TEST_CASE_METHOD(Fixture, "a file is fetched once, then found in the cache") {
  CHECK(fetch({"good/", "html"}) == cache / "data.bin");
  const std::string first_output = printed();
  CHECK(read_file(fetch({"good"})) == contents);
  CHECK(server.requests() == Strings{"/good/data.bin"});
  CHECK(kept() == Strings{"data.bin"});
  CHECK(printed() == first_output);
}

TEST_CASE_METHOD(Fixture, "a redirect is followed") { CHECK(read_file(fetch({"moved"})) == contents); }

TEST_CASE_METHOD(Fixture, "a name may have spaces and accents") {
  CHECK(datasets::download({"mes données", sha256, {server.url("/good")}}, cache) == cache / "mes données");
  CHECK(server.requests() == Strings{"/good/mes%20donn%C3%A9es"});
}

TEST_CASE_METHOD(Fixture, "a mirror may be a local folder") {
  write_file(folder / "data.bin", contents);
  std::string url = "file://" + folder.path().string();
  for (std::size_t space = 0; (space = url.find(' ')) != std::string::npos;) url.replace(space, 1, "%20");
  CHECK(read_file(datasets::download({"data.bin", sha256, {url}}, cache)) == contents);
}

TEST_CASE_METHOD(Fixture, "a bad mirror is reported, nothing is kept, and the next is tried") {
  const auto [mirror, cause] = GENERATE(table<std::string, std::string>({{"html", "HTML page"},
                                                                         {"absent", "404"},
                                                                         {"altered", "SHA-256"},
                                                                         {"dropped", "999996 bytes"},
                                                                         {"looping", "redirects"}}));
  const std::string url = server.url("/" + mirror + "/data.bin");
  const std::string error = error_of([&, name = mirror] { fetch({name}); });
  CHECK_THAT(error, Mentions({url, cause}));
  CHECK_THAT(printed(), Mentions({url, cause}));
  CHECK(kept().empty());

  CHECK(read_file(fetch({mirror, "good"})) == contents);
  CHECK(kept() == Strings{"data.bin"});
}

TEST_CASE_METHOD(Fixture, "a mirror that stalls is given up") {
  CHECK(read_file(fetch({"silent", "good"}, {.stall_seconds = 1})) == contents);
  CHECK_THAT(printed(), ContainsSubstring("too slow"));
  CHECK_ERROR(fetch({"good"}, {.stall_seconds = 0}), "stall_seconds");
}

TEST_CASE_METHOD(Fixture, "a damaged file in the cache is not trusted") {
  write_file(cache / "data.bin", contents.substr(1));
  CHECK_ERROR(fetch({"absent", "html"}), cache / "data.bin", "wrong SHA-256", "404", "HTML page");
  CHECK(read_file(fetch({"good"})) == contents);
}

TEST_CASE_METHOD(Fixture, "a link in the cache to another file is replaced, and that file is left alone") {
  write_file(folder / "own", "the user's");
  fs::create_directories(cache);
  fs::create_symlink(folder / "own", cache / "data.bin");
  CHECK(read_file(fetch({"good"})) == contents);
  CHECK(read_file(folder / "own") == "the user's");
}

TEST_CASE_METHOD(Fixture, "two downloads of one file at once both succeed, and neither shows it early") {
  GatedMirror mirror(2);
  const auto fetch_gated = [&] {
    return read_file(datasets::download({"data.bin", sha256, {mirror.server.url()}}, cache));
  };
  auto first = std::async(std::launch::async, fetch_gated);
  auto second = std::async(std::launch::async, fetch_gated);
  mirror.all_halfway.wait();
  CHECK_FALSE(fs::exists(cache / "data.bin"));
  mirror.may_finish.count_down();
  CHECK(first.get() == contents);
  CHECK(second.get() == contents);
  CHECK(kept() == Strings{"data.bin"});
}

TEST_CASE_METHOD(Fixture, "what a killed download left long ago is removed, and nothing else") {
  for (const char* name : {"data.bin.old.part", "data.bin.live.part", "other.bin.old.part"})
    write_file(cache / name, "a");
  for (const char* name : {"data.bin.old.part", "other.bin.old.part"}) {
    fs::last_write_time(cache / name, fs::file_time_type::clock::now() - 48h);
  }
  fetch({"good"});
  CHECK_FALSE(fs::exists(cache / "data.bin.old.part"));
  CHECK(kept().size() == 3);
}

TEST_CASE_METHOD(Fixture, "trouble with the disk is named, and not blamed on the mirror") {
  SECTION("the folder cannot be made") {
    write_file(folder / "cache", "a file");
    CHECK_ERROR(fetch({"good"}), cache, "cannot be created");
  }
  SECTION("there is no room") {
    const std::string error = error_of([&] {
      const ScopedFileSizeLimit limit(contents.size() / 2);
      fetch({"good", "good"});
    });
    CHECK_THAT(error, Mentions({cache / "data.bin", "cannot be written", "too large"}));
    CHECK(server.requests().size() == 1);
    CHECK(kept().empty());
  }
}

TEST_CASE_METHOD(Fixture, "progress is plain lines off a terminal, whatever the locale") {
  const ScopedGermanLocale german;
  fetch({"good"});
  CHECK_THAT(printed(), StartsWith("Downloading " + server.url("/good/data.bin") + "\n  1.0 MB in "));
  CHECK(printed().find_first_of("\r\x1b,") == std::string::npos);
}

TEST_CASE_METHOD(Fixture, "progress is a bar on a terminal") {
  const int terminal = posix_openpt(O_RDWR | O_NOCTTY);
  REQUIRE((terminal >= 0 && grantpt(terminal) == 0 && unlockpt(terminal) == 0));
  GatedMirror mirror(1);
  const auto fetching = std::async(std::launch::async, [&] {
    const ScopedStderr on_terminal(ptsname(terminal));
    datasets::download({"data.bin", sha256, {mirror.server.url()}}, cache);
  });
  mirror.all_halfway.wait();
  const std::string half_a_bar = "\r\x1b[K  [===============               ] 500.0 kB of 1.0 MB";
  std::string shown;
  for (char byte = 0; !shown.ends_with(half_a_bar) && read(terminal, &byte, 1) == 1;) shown += byte;
  mirror.may_finish.count_down();
  fetching.wait();
  close(terminal);
  CHECK_THAT(shown, EndsWith(half_a_bar));
}

TEST_CASE("the cache follows the XDG specification") {
  const ScopedVariable home("HOME", "/home/zoé");
  const auto cache_with = [](const std::string& value) {
    const ScopedVariable cache_home("XDG_CACHE_HOME", value);
    return datasets::cache_directory();
  };
  CHECK(cache_with("/var/my cache") == "/var/my cache/hayate");
  CHECK(cache_with("") == "/home/zoé/.cache/hayate");
  CHECK(cache_with("relative") == "/home/zoé/.cache/hayate");
  const ScopedVariable no_home("HOME", "");
  CHECK_ERROR(cache_with(""), "XDG_CACHE_HOME", "HOME");
}

TEST_CASE_METHOD(Fixture, "a named data set comes from the system's package, or else from the user's mirror alone") {
  const std::string name = GENERATE("mnist", "fashion-mnist");
  if (fs::is_directory("/usr/share/datasets/" + name)) {
    const auto [train, test] = datasets::by_name(name);
    CHECK(train.size() == 60'000);
    CHECK(test.size() == 10'000);
    CHECK(server.requests().empty());
  } else {
    CHECK_ERROR(datasets::by_name(name), "train-images-idx3-ubyte.gz", "HTML page", "HAYATE_MIRROR");
    CHECK(server.requests() == Strings{"/html/" + name + "/train-images-idx3-ubyte.gz"});
    CHECK(fs::is_empty(folder / "cache/hayate" / name));
  }
}

TEST_CASE_METHOD(Fixture, "CIFAR is asked of the user's mirror under its published name") {
  const auto [name, archive] = GENERATE(table<std::string, std::string>(
      {{"cifar10", "cifar-10-binary.tar.gz"}, {"cifar100", "cifar-100-binary.tar.gz"}}));
  if (fs::is_directory("/usr/share/datasets/" + name)) return;
  const std::string error = error_of([wanted = name] { (void)datasets::by_name(wanted); });
  CHECK_THAT(error, Mentions({archive, "HTML page", "HAYATE_MIRROR"}));
  CHECK(server.requests() == Strings{"/html/" + name + "/" + archive});
  CHECK(fs::is_empty(folder / "cache/hayate" / name));
}

}  // namespace
}  // namespace hayate::test
