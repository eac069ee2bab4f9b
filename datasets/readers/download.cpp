#include "hayate/datasets/download.hpp"

#include <curl/curl.h>
#include <fmt/format.h>
#include <openssl/evp.h>
#include <openssl/sha.h>

#include <array>
#include <cstdlib>
#include <new>
#include <optional>
#include <system_error>

#include "hayate/error.hpp"
#include "hayate/staged_file.hpp"
#include "readers/download_progress.hpp"
#include "readers/file.hpp"

namespace hayate::datasets {
namespace {

/// Why an attempt failed, if it did.
using Failure = std::optional<std::string>;

std::string sha256_of(const fs::path& path) {
  const File file = open_for_reading(path);
  const Handle<EVP_MD_CTX, EVP_MD_CTX_free> hash(EVP_MD_CTX_new());
  if (!hash || EVP_DigestInit_ex(hash.get(), EVP_sha256(), nullptr) != 1)
    throw Error("download", "OpenSSL lacks SHA-256");
  std::array<char, 1 << 14> chunk{};
  while (std::feof(file.get()) == 0) {
    const std::size_t count = std::fread(chunk.data(), 1, chunk.size(), file.get());
    if (std::ferror(file.get()) != 0) refuse_with_errno(path, "cannot be read");
    EVP_DigestUpdate(hash.get(), chunk.data(), count);
  }
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  EVP_DigestFinal_ex(hash.get(), digest.data(), nullptr);
  std::string hex;
  for (const unsigned char byte : digest) hex += fmt::format("{:02x}", byte);
  return hex;
}

std::string url_of(const std::string& mirror, const std::string& name) {
  const Handle<char, curl_free> escaped(curl_easy_escape(nullptr, name.c_str(), 0));
  if (!escaped) throw std::bad_alloc();
  return mirror + (mirror.ends_with('/') ? "" : "/") + escaped.get();
}

Failure transfer(const std::string& url, StagedFile& output, long stall_seconds, DownloadProgress& progress) {
  static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
  std::array<char, CURL_ERROR_SIZE> detail{};
  const Handle<CURL, curl_easy_cleanup> handle(started == CURLE_OK ? curl_easy_init() : nullptr);
  if (!handle) throw Error("download", "libcurl did not start");

  const curl_write_callback store = [](char* bytes, std::size_t size, std::size_t count, void* user) {
    return static_cast<StagedFile*>(user)->append({bytes, size * count}) ? size * count : 0;
  };
  const curl_xferinfo_callback report = [](void* user, curl_off_t total, curl_off_t received, curl_off_t, curl_off_t) {
    static_cast<DownloadProgress*>(user)->update(received, total);
    return 0;
  };
  CURL* curl = handle.get();
  curl_easy_setopt(curl, CURLOPT_URL, url.c_str());
  curl_easy_setopt(curl, CURLOPT_USERAGENT, "hayate");
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, store);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &output);
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, detail.data());
  curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
  curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
  curl_easy_setopt(curl, CURLOPT_MAXREDIRS, 10L);
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);  // Signal handlers belong to the host program.
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, stall_seconds);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, stall_seconds);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 100L);  // Bytes a second.
  curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
  curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, report);
  curl_easy_setopt(curl, CURLOPT_XFERINFODATA, &progress);

  const CURLcode status = curl_easy_perform(curl);
  if (status == CURLE_OK) return std::nullopt;
  return detail[0] != '\0' ? detail.data() : curl_easy_strerror(status);
}

Failure verify(const fs::path& path, const std::string& expected) {
  const std::string found = sha256_of(path);
  if (found == expected) return std::nullopt;
  if (looks_like_html(read_head(path))) return "the answer is an HTML page, not the file";
  return fmt::format("the SHA-256 is {}, expected {}", found, expected);
}

/// Trouble with the local disk throws instead, since no other mirror would help.
Failure try_mirror(const std::string& url, const std::string& sha256, const fs::path& destination,
                   const DownloadOptions& options) {
  StagedFile partial(destination, StagedFile::Replaces::name);  // A link in the cache may lead to a file of the user's.
  DownloadProgress progress(url);
  Failure failure = transfer(url, partial, options.stall_seconds, progress);
  partial.close();
  if (!failure) failure = verify(partial.path(), sha256);
  if (failure) {
    progress.fail(*failure);
  } else {
    partial.publish();
    progress.succeed();
  }
  return failure;
}

/// The XDG specification has empty and relative values ignored.
std::optional<fs::path> absolute_path_in(const char* variable) {
  const char* value = std::getenv(variable);
  if (value == nullptr || !fs::path(value).is_absolute()) return std::nullopt;
  return value;
}

}  // namespace

fs::path cache_directory() {
  if (const std::optional<fs::path> cache = absolute_path_in("XDG_CACHE_HOME")) return *cache / "hayate";
  if (const std::optional<fs::path> home = absolute_path_in("HOME")) return *home / ".cache" / "hayate";
  throw Error("cache_directory", "expected an absolute path in XDG_CACHE_HOME or HOME, got neither");
}

fs::path download(const RemoteFile& file, const fs::path& folder, const DownloadOptions& options) {
  if (options.stall_seconds < 1) {
    throw Error("download", fmt::format("expected stall_seconds of at least 1, got {}", options.stall_seconds));
  }
  fs::path destination = folder / file.name;
  std::string failures;
  std::error_code error;
  if (fs::exists(destination, error)) {
    if (!verify(destination, file.sha256)) return destination;
    failures = fmt::format("\n  {}: it is there, but has the wrong SHA-256", in_quotes(destination));
  }

  fs::create_directories(folder, error);
  if (error) refuse(in_quotes(folder), "cannot be created: " + error.message());
  StagedFile::remove_abandoned(destination);
  for (const std::string& mirror : file.mirrors) {
    const std::string url = url_of(mirror, file.name);
    const Failure failure = try_mirror(url, file.sha256, destination, options);
    if (!failure) return destination;
    failures += fmt::format("\n  {}: {}", url, *failure);
  }
  throw Error("download", fmt::format("no mirror delivered {}{}", file.name, failures));
}

}  // namespace hayate::datasets
