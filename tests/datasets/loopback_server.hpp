#pragma once

#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

namespace hayate::test {

/// A client that has sent its request.
class Connection {
 public:
  explicit Connection(int socket) : socket_(socket) {}

  void send(const std::string& bytes) const;
  void send_head(int status, std::size_t content_length, const std::string& extra_header = {}) const;
  void answer(int status, const std::string& body) const;
  void wait_for_hangup() const;

 private:
  int socket_;
};

/// An HTTP server on a free port of 127.0.0.1, with a thread per connection.
class LoopbackServer {
 public:
  using Handler = std::function<void(const std::string& target, const Connection& client)>;

  explicit LoopbackServer(Handler handler);
  ~LoopbackServer();
  LoopbackServer(const LoopbackServer&) = delete;
  LoopbackServer& operator=(const LoopbackServer&) = delete;

  [[nodiscard]] std::string url(const std::string& target = {}) const;
  /// The targets asked for so far.
  [[nodiscard]] std::vector<std::string> requests() const;

 private:
  void accept_clients(const std::stop_token& stop);
  void serve(int socket);

  Handler handler_;
  int listener_;
  int port_ = 0;
  mutable std::mutex mutex_;
  std::vector<std::string> requests_;
  std::jthread acceptor_;
};

}  // namespace hayate::test
