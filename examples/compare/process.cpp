#include "process.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <stdexcept>
#include <string_view>
#include <system_error>

extern char** environ;  // NOLINT(readability-redundant-declaration): only glibc declares it

namespace comparison {
namespace {

namespace fs = std::filesystem;

std::atomic<bool> interrupted = false;
std::atomic<pid_t> child = 0;

void interrupt(int /*signal*/) {
  interrupted = true;
  if (const pid_t running = child; running > 0) kill(running, SIGTERM);
}

std::vector<char*> environment_with(std::string& variable) {
  std::vector<char*> variables;
  const std::string name = variable.substr(0, variable.find('=')) + '=';
  if (!variable.empty()) variables.push_back(variable.data());
  for (char** each = environ; *each != nullptr; ++each) {
    if (!std::string_view(*each).starts_with(name)) variables.push_back(*each);
  }
  variables.push_back(nullptr);
  return variables;
}

pid_t spawn(std::vector<std::string>& command, const std::optional<fs::path>& log, std::string& variable) {
  std::vector<char*> words(command.size() + 1);
  for (std::size_t i = 0; i < command.size(); ++i) words[i] = command[i].data();
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  if (log) posix_spawn_file_actions_addopen(&files, STDERR_FILENO, log->c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
  pid_t process = 0;
  const int error = posix_spawnp(&process, words[0], &files, nullptr, words.data(), environment_with(variable).data());
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot start " + command[0]);
  return process;
}

std::string cause_of(int status, const std::optional<fs::path>& log) {
  if (WIFSIGNALED(status)) {
    return WTERMSIG(status) == SIGKILL ? "it was killed, as happens when memory runs out"
                                       : fmt::format("it was ended by signal {}", WTERMSIG(status));
  }
  std::string first_line;
  if (log) std::getline(std::ifstream(*log), first_line);
  return first_line.empty() ? fmt::format("it ended with status {}", WEXITSTATUS(status)) : first_line;
}

}  // namespace

void catch_interruptions() {
  for (const int signal : {SIGINT, SIGTERM}) (void)std::signal(signal, interrupt);
}

bool is_interrupted() { return interrupted; }

Scratch::Scratch() {
  std::string name = fs::temp_directory_path() / "hayate-compare-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::system_error(errno, std::generic_category(), "cannot make " + name);
  path_ = name;
}

Scratch::~Scratch() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

void run(std::vector<std::string> command, const std::optional<fs::path>& log, std::string variable) {
  child = spawn(command, log, variable);
  if (interrupted) interrupt(SIGTERM);
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  child = 0;
  if (status != 0) throw std::runtime_error(cause_of(status, log));
}

}  // namespace comparison
