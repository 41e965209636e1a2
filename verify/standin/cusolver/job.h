#pragma once

#include <cublas_v2.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "extensions/linalg/cpu/routines.h"
#include "verify/standin/driver/allocation.h"
#include "verify/standin/driver/stream.h"

namespace standin {

using tenfold::linalg::cpu::call_blas;
using tenfold::linalg::cpu::call_lapack;

/// An element type, by its letter in the BLAS: S, D, C or Z.
struct Letter {
  explicit Letter(char given) : letter(given) {}
  explicit Letter(cudaDataType type);

  bool is_real() const { return letter == 'S' || letter == 'D'; }
  Letter real() const { return Letter(letter == 'S' || letter == 'C' ? 'S' : 'D'); }
  std::int64_t bytes() const { return (real().letter == 'S' ? 4 : 8) * (is_real() ? 1 : 2); }
  /// LAPACK's routine for this type. The complex one has the same name, unless another is given.
  void* routine(std::string_view name, std::string_view complex_name = {}) const;

  bool operator==(const Letter& other) const = default;

  char letter;
};

/// Memory of the host for LAPACK, which is enough for any routine on a matrix of this longest side.
struct Spare {
  explicit Spare(std::int64_t side);

  int length;
  std::vector<double> work, reals;
  std::vector<int> integers;
};

char triangle_of(cublasFillMode_t fill);

/// Work on a stream, which may touch only the arrays that it has named.
class Job {
 public:
  explicit Job(CUstream stream);

  /// Each complains unless the array lies in the device's memory, apart from those named so far.
  std::byte* array(const void* data, std::int64_t count, std::int64_t item_bytes);
  std::byte* matrix(const void* data, Letter type, std::int64_t rows, std::int64_t columns,
                    std::int64_t leading);
  int* integers(const void* data, std::int64_t count);
  /// An array that holds NaN afterwards.
  void spoil(const void* data, std::int64_t count, std::int64_t item_bytes);

  /// Reads the addresses of a batch from the device. For that it runs the stream's earlier work.
  std::vector<const void*> addresses(const void* list, int count);

  void enqueue(Action action);

 private:
  StreamRef stream_;
  std::vector<AllocationRef> allocations_;
  std::vector<std::span<std::byte>> arrays_, spoiled_;
};

}  // namespace standin
