#pragma once

#include <tenfold/backend.h>

#include <atomic>
#include <cstddef>
#include <cstdint>

/// Stands for an accelerator that has a few float64 kernels. Its memory is the host's, so that the
/// example runs anywhere.
class Board final : public tenfold::Backend {
 public:
  void* allocate(std::size_t bytes) override;
  void free(void* address, std::size_t bytes) noexcept override;
  void upload(const void* host, void* address, std::size_t bytes) override;
  void download(const void* address, void* host, std::size_t bytes) override;
  bool run_primitive(const tenfold::BackendContext& context) override;

  std::size_t bytes_in_use() const { return bytes_in_use_; }

 private:
  std::atomic<std::size_t> bytes_in_use_ = 0;
};
