// Reads an HDF5 file for another process. See hdf5_protocol.h.

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <memory>

#include "runtime/src/core/fail.h"
#include "runtime/src/files/bytes.h"
#include "runtime/src/files/channel.h"
#include "runtime/src/files/tensors/elements.h"
#include "runtime/src/files/tensors/hdf5_protocol.h"
#include "runtime/src/files/tensors/hdf5_types.h"

namespace tenfold::tensor_files::hdf5 {
namespace {

// Values of HDF5's enums and flags.
constexpr unsigned read_only = 0;
constexpr int hard_link = 0;
constexpr int dataset_object = 5;
constexpr int null_space = 2;
constexpr int virtual_layout = 3;

/// Ends the process if the work from here on takes more processor time than so many bytes could.
void allow_time_for(std::uint64_t bytes) {
  constexpr std::uint64_t slowest_bytes_a_second = 500'000;
  const itimerval limit = {{}, {static_cast<time_t>(5 + bytes / slowest_bytes_a_second), 0}};
  setitimer(ITIMER_PROF, &limit, nullptr);
}

/// The host may have blocked or ignored the timer's signal. A crash here needs no core file.
void prepare_to_die() {
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  std::signal(SIGPROF, SIG_DFL);
  const rlimit nothing = {};
  setrlimit(RLIMIT_CORE, &nothing);
}

/// Other kinds of link are second names, or lead to other files.
std::vector<std::string> hard_links(Id file) {
  std::vector<std::string> names;
  const auto note = [](Id, const char* name, const int* kind, void* found) noexcept {
    try {
      if (*kind == hard_link) static_cast<std::vector<std::string>*>(found)->emplace_back(name);
      return 0;
    } catch (const std::bad_alloc&) {
      return -1;
    }
  };
  checked(functions().H5Lvisit(file, 0, 0, note, &names));
  return names;
}

Shape shape_of(Id dataset, DType dtype) {
  const Handle space(functions().H5Dget_space(dataset));
  if (checked(functions().H5Sget_simple_extent_type(space)) == null_space) {
    fail<FileError>("it has a null dataspace, and so no shape");
  }
  std::vector<Size> extents(
      checked(functions().H5Sget_simple_extent_dims(space, nullptr, nullptr)));
  checked(functions().H5Sget_simple_extent_dims(space, extents.data(), nullptr));
  return checked_shape(extents, dtype);
}

std::string dataset_names(Id file) {
  ByteWriter names;
  for (const std::string& name : hard_links(file)) {
    const Handle object(functions().H5Oopen(file, name.c_str(), by_default));
    if (functions().H5Iget_type(object) == dataset_object) names.string(name);
  }
  return names.take();
}

struct Description {
  std::string message;
  DType dtype;
  std::uint64_t bytes;
};

Description describe(Id dataset) {
  const Functions& h5 = functions();
  const Handle properties(h5.H5Dget_create_plist(dataset));
  if (h5.H5Pget_layout(properties) == virtual_layout || h5.H5Pget_external_count(properties) != 0) {
    fail<FileError>("its elements lie in other files, which are not opened");
  }
  const DType dtype = dtype_for(Handle(h5.H5Dget_type(dataset)));
  const Shape shape = shape_of(dataset, dtype);
  ByteWriter message;
  message.string(name(dtype));
  for (const Dim extent : shape) message.number(extent.value());
  return {message.take(), dtype, bytes_of(shape, dtype)};
}

/// Fresh pages, which are zero: a dataset may ask that what was never written be left as it is.
std::shared_ptr<char> zeros(std::uint64_t bytes) {
  void* const pages =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) throw std::bad_alloc();
  madvise(pages, bytes, MADV_HUGEPAGE);
  return {static_cast<char*>(pages), [bytes](char* own) { munmap(own, bytes); }};
}

void read(Id dataset, DType dtype, char* elements) {
  const Functions& h5 = functions();
  const Handle type = type_to_read(Handle(h5.H5Dget_type(dataset)));
  ensure(h5.H5Tget_size(type) == itemsize(dtype), "elements are read as their dtype");
  try {
    checked(h5.H5Dread(dataset, type, by_default, by_default, by_default, elements));
  } catch (const FileError&) {
    // Only a read loads plugins, so this cannot be asked first.
    if (h5.H5Pall_filters_avail(Handle(h5.H5Dget_create_plist(dataset))) != 0) throw;
    fail<FileError>("it needs a filter, such as h5py's lzf, that this HDF5 library lacks");
  }
}

/// Frees each piece once it has gone, so that the two processes hold one copy between them.
void hand_over(const Channel& channel, std::span<char> pages) {
  while (!pages.empty()) {
    const std::size_t piece = std::min<std::size_t>(pages.size(), 8 << 20);
    channel.send_raw({pages.data(), piece});
    madvise(pages.data(), piece, MADV_DONTNEED);
    pages = pages.subspan(piece);
  }
}

void reply(const Channel& channel, Reply kind, std::string_view rest) {
  channel.send(static_cast<char>(kind) + std::string(rest));
}

void answer(const Channel& channel, Id file, std::uint64_t file_bytes, const std::string& request) {
  allow_time_for(file_bytes);
  const auto kind = static_cast<Request>(request.at(0));
  if (kind == Request::List) return reply(channel, Reply::Done, dataset_names(file));
  const Handle dataset(functions().H5Oopen(file, request.substr(1).c_str(), by_default));
  const Description found = describe(dataset);
  if (kind == Request::Describe) return reply(channel, Reply::Done, found.message);
  allow_time_for(file_bytes + found.bytes);
  const std::shared_ptr<char> elements = zeros(found.bytes);
  read(dataset, found.dtype, elements.get());
  reply(channel, Reply::Done, found.message);
  hand_over(channel, {elements.get(), found.bytes});
}

/// Ends at the first error, or by an exception when the other process hangs up.
void serve(const Channel& channel, const std::string& path) {
  // An error in opening the file is the reply to this.
  std::string request = channel.receive();
  try {
    const std::uint64_t file_bytes = InputFile(path).size();
    allow_time_for(file_bytes);
    const Session session;
    const Handle file(functions().H5Fopen(path.c_str(), read_only, by_default));
    for (;; request = channel.receive()) answer(channel, file, file_bytes, request);
  } catch (const UnsupportedError& error) {
    reply(channel, Reply::Unsupported, error.what());
  } catch (const Error& error) {
    reply(channel, Reply::BadFile, error.what());
  } catch (const std::bad_alloc&) {
    reply(channel, Reply::NoMemory, "there is no memory to read it in");
  }
}

}  // namespace
}  // namespace tenfold::tensor_files::hdf5

int main(int count, char** arguments) {
  if (count != 2) return 2;
  tenfold::tensor_files::hdf5::prepare_to_die();
  const tenfold::Channel channel(STDIN_FILENO);
  try {
    tenfold::tensor_files::hdf5::serve(channel, arguments[1]);
  } catch (...) {
    _exit(1);
  }
  // The library's exit handlers would go through what a damaged file has left.
  _exit(0);
}
