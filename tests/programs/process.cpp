#include "process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "support/files.hpp"
#include "support/scoped.hpp"

extern char** environ;

namespace hayate::test {
namespace {

int checked(int result, const char* call) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), call);
  return result;
}

// The end to read and the end to write.
std::array<int, 2> open_pipe() {
  std::array<int, 2> ends{};
  checked(pipe(ends.data()), "pipe");
  return ends;
}

std::array<int, 2> open_terminal(int columns) {
  const int screen = checked(posix_openpt(O_RDWR | O_NOCTTY), "posix_openpt");
  checked(grantpt(screen), "grantpt");
  checked(unlockpt(screen), "unlockpt");
  const int terminal = checked(open(ptsname(screen), O_WRONLY | O_NOCTTY), "open");
  winsize size{};
  size.ws_col = static_cast<unsigned short>(columns);
  checked(ioctl(terminal, TIOCSWINSZ, &size), "ioctl");
  return {screen, terminal};
}

std::string read_to_end(int descriptor) {
  std::string text;
  std::array<char, 4096> buffer{};
  for (ssize_t size = 0; (size = read(descriptor, buffer.data(), buffer.size())) > 0;) text.append(buffer.data(), size);
  return text;
}

}  // namespace

Outcome run_process(std::vector<std::string> command, std::optional<int> terminal_columns) {
  const TempFolder folder;
  const std::filesystem::path err = folder / "stderr";
  const auto [reader, writer] = terminal_columns ? open_terminal(*terminal_columns) : open_pipe();

  std::vector<char*> argv(command.size() + 1);
  for (std::size_t i = 0; i < command.size(); ++i) argv[i] = command[i].data();
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, writer, STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, err.c_str(), O_WRONLY | O_CREAT, 0600);
  pid_t child = 0;
  const int error = posix_spawn(&child, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(writer);
  const std::string out = read_to_end(reader);
  close(reader);
  if (error != 0) throw std::system_error(error, std::generic_category(), command[0]);

  int status = 0;
  checked(waitpid(child, &status, 0), "waitpid");
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), out, read_file(err)};
}

}  // namespace hayate::test
