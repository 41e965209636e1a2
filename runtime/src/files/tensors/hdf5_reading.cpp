#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <memory>
#include <system_error>

#include "runtime/src/core/fail.h"
#include "runtime/src/core/registered_dtypes.h"
#include "runtime/src/files/bytes.h"
#include "runtime/src/files/channel.h"
#include "runtime/src/files/runtime_folder.h"
#include "runtime/src/files/tensors/elements.h"
#include "runtime/src/files/tensors/formats.h"
#include "runtime/src/files/tensors/hdf5_protocol.h"

namespace tenfold::tensor_files {
namespace {

using hdf5::Reply;
using hdf5::Request;

/// Gives an error number, or 0. The program prints nothing, and Ctrl-C does not reach it.
int start(pid_t& child, std::string program, std::string path, const Descriptor& input) {
  posix_spawn_file_actions_t actions;
  if (const int error = posix_spawn_file_actions_init(&actions)) return error;
  int error = posix_spawn_file_actions_adddup2(&actions, input.number(), STDIN_FILENO);
  for (const int output : {STDOUT_FILENO, STDERR_FILENO}) {
    if (error == 0)
      error = posix_spawn_file_actions_addopen(&actions, output, "/dev/null", O_WRONLY, 0);
  }
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  const std::array<char*, 3> arguments = {program.data(), path.data(), nullptr};
  if (error == 0) {
    error = posix_spawn(&child, program.c_str(), &actions, &attributes, arguments.data(), environ);
  }
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

/// The process that has a file open.
class Reader {
 public:
  explicit Reader(const std::string& path) {
    const std::string program = runtime_folder() + "/tenfold/read_hdf5";
    std::array<int, 2> ends{};
    int error = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0 ? 0 : errno;
    if (error == 0) {
      channel_.emplace(ends[0]);
      error = start(child_, program, path, Descriptor(ends[1]));
    }
    if (error != 0) {
      fail<UnsupportedError>("{}, which reads HDF5 files, cannot be started: {}", program,
                             std::generic_category().message(error));
    }
  }

  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;

  ~Reader() {
    channel_.reset();
    while (waitpid(child_, nullptr, 0) < 0 && errno == EINTR) {
    }
  }

  std::string ask(Request request, std::string_view name = {}) const {
    const std::string reply = talk([&](const Channel& channel) {
      channel.send(static_cast<char>(request) + std::string(name));
      return channel.receive();
    });
    ByteReader fields(reply);
    switch (static_cast<Reply>(fields.fixed(1))) {
      case Reply::Done: return std::string(fields.rest());
      case Reply::Unsupported: fail<UnsupportedError>("{}", fields.rest());
      case Reply::NoMemory: fail<MemoryError>("{}", fields.rest());
      case Reply::BadFile: break;
    }
    fail<FileError>("{}", fields.rest());
  }

  void receive_elements(std::span<char> bytes) const {
    talk([&](const Channel& channel) { channel.receive_raw(bytes); });
  }

 private:
  template <class Work>
  std::invoke_result_t<Work, const Channel&> talk(const Work& work) const try {
    return work(channel_.value());
  } catch (const Channel::Broken&) {
    fail<FileError>(
        "the HDF5 library crashed or made no progress on it, so it is probably damaged");
  }

  std::optional<Channel> channel_;
  pid_t child_ = 0;
};

Stored open(const std::shared_ptr<const Reader>& reader, const std::string& name) {
  const std::string description = reader->ask(Request::Describe, name);
  ByteReader fields(description);
  const std::optional<DType> dtype = find_built_in_dtype(fields.string());
  if (!dtype) fail<FileError>("its element type is damaged");
  std::vector<std::uint64_t> extents;
  while (!fields.rest().empty()) extents.push_back(fields.number());
  const Shape shape = checked_shape(extents, *dtype);
  const auto read = [reader, name, description, shape, dtype = *dtype] {
    const Dense dense = allocate_dense(shape, dtype);
    if (dense.bytes.empty()) return dense.tensor;
    if (reader->ask(Request::Read, name) != description) {
      fail<FileError>("it changed while it was read");
    }
    reader->receive_elements(dense.bytes);
    return finish(dense);
  };
  return {bytes_of(shape, *dtype), read};
}

}  // namespace

std::vector<Entry> list_hdf5(const std::string& path) {
  const auto reader = std::make_shared<const Reader>(path);
  const std::string list = reader->ask(Request::List);
  std::vector<Entry> entries;
  for (ByteReader names(list); !names.rest().empty();) {
    const std::string name(names.string());
    entries.push_back({name, [reader, name] { return open(reader, name); }});
  }
  return entries;
}

}  // namespace tenfold::tensor_files
