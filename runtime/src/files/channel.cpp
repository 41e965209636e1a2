#include "runtime/src/files/channel.h"

#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <cstdint>

#include "runtime/src/files/bytes.h"

namespace tenfold {

Channel::~Channel() { shutdown(socket_.number(), SHUT_RDWR); }

void Channel::send(std::string_view message) const {
  ByteWriter framed;
  framed.fixed(message.size());
  framed.raw(message);
  send_raw(framed.bytes());
}

std::string Channel::receive() const {
  constexpr std::uint64_t longest = 1 << 30;
  std::array<char, 8> frame{};
  receive_raw(frame);
  const std::uint64_t length = ByteReader({frame.data(), frame.size()}).fixed();
  if (length > longest) throw Broken();
  std::string message(length, '\0');
  receive_raw(message);
  return message;
}

void Channel::send_raw(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t sent = ::send(socket_.number(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) throw Broken();
    if (sent > 0) bytes.remove_prefix(sent);
  }
}

void Channel::receive_raw(std::span<char> bytes) const {
  while (!bytes.empty()) {
    const ssize_t received = recv(socket_.number(), bytes.data(), bytes.size(), 0);
    if (received == 0 || (received < 0 && errno != EINTR)) throw Broken();
    if (received > 0) bytes = bytes.subspan(received);
  }
}

}  // namespace tenfold
