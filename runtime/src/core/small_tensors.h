#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "runtime/src/core/tensor_impl.h"

// To allocate a small tensor takes longer than to compute it. So each thread keeps a few that it
// has freed, with their storage and records, about 150 KB at most, until it ends.

namespace tenfold {

class Interpreter;

inline constexpr std::int64_t most_small_bytes = 4096;

inline constexpr std::size_t record_bytes = 256;

struct Shelf {
  std::uint32_t count;
  /// It is 0 until the thread's end has been arranged for, and again after that end.
  std::uint32_t room;
  std::array<TensorImpl*, 15> tensors;
};

/// All that a small op needs of its thread, so that it looks up one address. It has no destructor,
/// since tensors may be freed by the destructors of other such objects.
struct ThreadState {
  Interpreter* innermost;
  bool has_opened_shelves;
  /// Class i has 16 × 4^i bytes, from 1.
  std::array<Shelf, 4> shelves;
  /// Blocks of `record_bytes` for the tape, each of which starts with the address of the next.
  void* spare_records;
  std::uint32_t room_for_records;
  /// These have no storage and no axes.
  Shelf views;
};

extern constinit thread_local ThreadState thread_state;

/// True if no transform or tape has to see an op on this tensor.
inline bool is_plain(const TensorImpl& impl) {
  return impl.traced.trace == 0 && impl.record == nullptr && thread_state.innermost == nullptr;
}

TensorImpl* make_blank_tensor();
TensorImpl* make_small_tensor(std::size_t size_class);

/// A tensor on the CPU with the room of that class. The caller sets its dtype, shape, strides and
/// `small_count`. Unless that is 0, the three already go together.
inline TensorImpl* take_small_tensor(ThreadState& state, std::size_t size_class) {
  Shelf& shelf = state.shelves[size_class - 1];
  return shelf.count > 0 ? shelf.tensors[--shelf.count] : make_small_tensor(size_class);
}

/// The same for `bytes` from 1 to `most_small_bytes`.
TensorImpl* take_small_tensor(std::int64_t bytes);

/// Disposes of one that has a `size_class`, no handle and no record.
inline void give_back_small_tensor(TensorImpl* impl) noexcept {
  Shelf& shelf = thread_state.shelves[impl->size_class - 1];
  if (shelf.count == shelf.room || !impl->storage.is_reusable()) [[unlikely]] {
    delete impl;
    return;
  }
  impl->references.store(1, std::memory_order_relaxed);
  impl->weak = false;
  shelf.tensors[shelf.count++] = impl;
}

/// A view of `base` that starts where it does, and has no axes until the caller adds them.
inline Tensor start_view(const TensorImpl& base) {
  ThreadState& state = thread_state;
  TensorImpl* const view =
      state.views.count > 0 ? state.views.tensors[--state.views.count] : make_blank_tensor();
  view->type.dtype = base.type.dtype;
  view->type.device = base.type.device;
  view->data = base.data;
  view->storage = base.storage;
  return TensorImpl::adopt(view);
}

/// Disposes of one that has no `size_class` and no handle.
void give_back_tensor(TensorImpl* impl) noexcept;

inline void* take_record_memory() {
  ThreadState& state = thread_state;
  void* const block = state.spare_records;
  if (block == nullptr) return ::operator new(record_bytes);
  state.spare_records = *static_cast<void**>(block);
  ++state.room_for_records;
  return block;
}

inline void give_back_record_memory(void* block) noexcept {
  ThreadState& state = thread_state;
  if (state.room_for_records == 0) return ::operator delete(block);
  --state.room_for_records;
  *static_cast<void**>(block) = std::exchange(state.spare_records, block);
}

}  // namespace tenfold
