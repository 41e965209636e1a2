#pragma once

#include <cstddef>
#include <exception>
#include <span>
#include <string>
#include <string_view>

#include "runtime/src/files/disk.h"

namespace tenfold {

/// One end of a socket between two processes. It raises no SIGPIPE.
class Channel {
 public:
  /// Thrown when the other end has gone, or has sent nonsense.
  struct Broken : std::exception {};

  /// Takes over the descriptor.
  explicit Channel(int number) : socket_(number) {}
  /// The other end sees this one close, even if a fork has copied its descriptor.
  ~Channel();

  /// A message is its length and then its bytes.
  void send(std::string_view message) const;
  std::string receive() const;

  void send_raw(std::string_view bytes) const;
  void receive_raw(std::span<char> bytes) const;

 private:
  Descriptor socket_;
};

}  // namespace tenfold
