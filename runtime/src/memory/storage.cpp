#include "runtime/src/memory/storage.h"

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <new>

#include "runtime/src/core/fail.h"
#include "runtime/src/custom/custom.h"
#include "runtime/src/gpu/gpu.h"
#include "runtime/src/memory/buffer_cache.h"
#include "runtime/src/memory/poison.h"
#include "runtime/src/memory/queued_memory.h"
#include "tenfold/settings.h"

namespace tenfold {
namespace {

constexpr char queued_memory_mark = 0;

}  // namespace

std::shared_ptr<const void> queued_memory_owner() {
  return {std::shared_ptr<const void>(), &queued_memory_mark};
}

/// A small buffer follows its Block in one allocation. Then, and on a GPU, `buffer.base` is null.
struct Storage::Block {
  std::atomic<std::int64_t> references = 1;
  std::atomic<bool> exported = false;
  bool borrowed = false;
  Device device;
  LargeBuffer buffer;
  std::shared_ptr<const void> owner;

  static Block* create(std::size_t bytes_after) {
    void* memory = std::malloc(sizeof(Block) + bytes_after);
    if (memory == nullptr) [[unlikely]] {
      clear_buffer_cache();
      memory = std::malloc(sizeof(Block) + bytes_after);
    }
    if (memory == nullptr) [[unlikely]] {
      fail<MemoryError>("cannot allocate {} bytes: the process is out of memory",
                        sizeof(Block) + bytes_after);
    }
    return new (memory) Block;
  }

  void leave_gpu() const noexcept {
    if (buffer.data == nullptr) return;
    if (!borrowed) {
      gpu::release(device, buffer.data, buffer.capacity, exported.load(std::memory_order_relaxed));
    } else if (owner.get() != &queued_memory_mark) {
      gpu::finish_quietly(device);
    }
  }
};

Storage::Storage(const Storage& other) noexcept : block_(other.block_) {
  if (block_ != nullptr) block_->references.fetch_add(1, std::memory_order_relaxed);
}

Storage Storage::allocate(std::size_t bytes) {
  Storage storage;
  if (bytes < least_cached_bytes) {
    std::size_t room = bytes + alignment - 1;
    storage.block_ = Block::create(room);
    void* data = storage.block_ + 1;
    storage.block_->buffer.data = static_cast<std::byte*>(std::align(alignment, bytes, data, room));
    poison(storage.data() + bytes, room - bytes);
  } else {
    storage.block_ = Block::create(0);
    storage.block_->buffer = take_buffer(bytes);
    poison(storage.data(), storage.block_->buffer.capacity);
    unpoison(storage.data(), bytes);
  }
  return storage;
}

Storage Storage::allocate(std::size_t bytes, Device device) {
  if (device.is_cpu()) return allocate(bytes);
  Storage storage;
  storage.block_ = Block::create(0);
  storage.block_->device = device;
  storage.block_->buffer.capacity = bytes;
  if (is_custom(device)) {
    storage.block_->owner = custom::allocate(device, bytes);
    storage.block_->buffer.data =
        static_cast<std::byte*>(const_cast<void*>(storage.block_->owner.get()));
  } else {
    storage.block_->buffer.data = gpu::allocate(device, bytes);
  }
  return storage;
}

Storage Storage::borrow(const void* data, std::shared_ptr<const void> owner, Device device) {
  Storage storage;
  storage.block_ = Block::create(0);
  storage.block_->device = device;
  storage.block_->borrowed = true;
  storage.block_->buffer.data = static_cast<std::byte*>(const_cast<void*>(data));
  storage.block_->owner =
      is_custom(device) ? custom::hold(device, std::move(owner)) : std::move(owner);
  return storage;
}

std::byte* Storage::data() const { return block_ == nullptr ? nullptr : block_->buffer.data; }

bool Storage::is_borrowed() const { return block_ != nullptr && block_->borrowed; }

void Storage::mark_exported() const {
  if (block_ != nullptr) block_->exported.store(true, std::memory_order_relaxed);
}

bool Storage::is_reusable() const {
  return block_ != nullptr && !block_->borrowed &&
         block_->references.load(std::memory_order_acquire) == 1 &&
         !block_->exported.load(std::memory_order_relaxed);
}

void Storage::release() noexcept {
  // A sole owner cannot race with anyone, so it is spared the atomic update.
  if (block_->references.load(std::memory_order_acquire) != 1 &&
      block_->references.fetch_sub(1, std::memory_order_acq_rel) != 1) {
    return;
  }
  if (block_->buffer.base != nullptr) {
    poison(block_->buffer.data, block_->buffer.capacity);
    give_back_buffer(block_->buffer);
  }
  if (block_->device.is_cuda()) block_->leave_gpu();
  block_->~Block();
  std::free(block_);
}

}  // namespace tenfold
