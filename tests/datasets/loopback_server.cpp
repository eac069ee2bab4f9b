#include "datasets/loopback_server.hpp"

#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

namespace hayate::test {

void Connection::send(const std::string& bytes) const { ::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL); }

void Connection::send_head(int status, std::size_t content_length, const std::string& extra_header) const {
  send("HTTP/1.1 " + std::to_string(status) + " \r\nConnection: close\r\nContent-Length: " +
       std::to_string(content_length) + "\r\n" + (extra_header.empty() ? "" : extra_header + "\r\n") + "\r\n");
}

void Connection::answer(int status, const std::string& body) const {
  send_head(status, body.size());
  send(body);
}

void Connection::wait_for_hangup() const {
  for (char byte = 0; recv(socket_, &byte, 1, 0) > 0;) {
  }
}

LoopbackServer::LoopbackServer(Handler handler)
    : handler_(std::move(handler)), listener_(socket(AF_INET, SOCK_STREAM, 0)) {
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof(address);
  if (bind(listener_, generic, size) != 0 || listen(listener_, 8) != 0 || getsockname(listener_, generic, &size) != 0) {
    throw std::system_error(errno, std::generic_category(), "loopback server");
  }
  port_ = ntohs(address.sin_port);
  acceptor_ = std::jthread([this](const std::stop_token& stop) { accept_clients(stop); });
}

LoopbackServer::~LoopbackServer() {
  acceptor_ = {};
  close(listener_);
}

std::string LoopbackServer::url(const std::string& target) const {
  return "http://127.0.0.1:" + std::to_string(port_) + target;
}

std::vector<std::string> LoopbackServer::requests() const {
  const std::scoped_lock lock(mutex_);
  return requests_;
}

void LoopbackServer::accept_clients(const std::stop_token& stop) {
  std::vector<std::jthread> workers;
  while (!stop.stop_requested()) {
    pollfd waiting{.fd = listener_, .events = POLLIN, .revents = 0};
    if (poll(&waiting, 1, /*timeout=*/10) != 1) continue;
    workers.emplace_back([this, client = accept(listener_, nullptr, nullptr)] { serve(client); });
  }
}

void LoopbackServer::serve(int socket) {
  std::string request;
  for (char byte = 0; !request.ends_with("\r\n\r\n") && recv(socket, &byte, 1, 0) > 0;) request += byte;
  const std::size_t start = request.find(' ') + 1;
  const std::string target = request.substr(start, request.find(' ', start) - start);
  {
    const std::scoped_lock lock(mutex_);
    requests_.push_back(target);
  }
  handler_(target, Connection(socket));
  close(socket);
}

}  // namespace hayate::test
