#include "runtime/src/core/small_tensors.h"

#include <pthread.h>

#include <bit>
#include <memory>

#include "runtime/src/memory/poison.h"

namespace tenfold {
namespace {

void close_shelves(void* /*unused*/) {
  const auto close = [](Shelf& shelf) {
    shelf.room = 0;
    while (shelf.count > 0) delete shelf.tensors[--shelf.count];
  };
  for (Shelf& shelf : thread_state.shelves) close(shelf);
  close(thread_state.views);
  while (thread_state.spare_records != nullptr) ::operator delete(take_record_memory());
  thread_state.room_for_records = 0;
}

void open_shelves() {
  static pthread_key_t key;
  static const bool has_key = pthread_key_create(&key, close_shelves) == 0;
  thread_state.has_opened_shelves = true;
  if (sanitizes_addresses || !has_key || pthread_setspecific(key, &thread_state) != 0) return;
  for (Shelf& shelf : thread_state.shelves) shelf.room = shelf.tensors.size();
  thread_state.views.room = thread_state.views.tensors.size();
  thread_state.room_for_records = 256;
}

}  // namespace

constinit thread_local ThreadState thread_state = {};

TensorImpl* make_blank_tensor() {
  if (!thread_state.has_opened_shelves) open_shelves();
  return new TensorImpl;
}

TensorImpl* make_small_tensor(std::size_t size_class) {
  std::unique_ptr<TensorImpl> impl(make_blank_tensor());
  impl->storage = Storage::allocate(std::size_t{16} << (2 * size_class));
  impl->data = impl->storage.data();
  impl->size_class = static_cast<std::uint8_t>(size_class);
  return impl.release();
}

TensorImpl* take_small_tensor(std::int64_t bytes) {
  return take_small_tensor(thread_state,
                           (std::bit_width(static_cast<std::uint64_t>(bytes - 1) | 63) - 3) / 2);
}

void give_back_tensor(TensorImpl* impl) noexcept {
  const bool is_blank = impl->traced.trace == 0 && impl->record == nullptr &&
                        !impl->inner.defined() && !impl->tangent.defined();
  // A foreign owner's deleter may free other tensors, so this comes before the look at the shelf.
  if (is_blank) impl->storage = Storage();
  Shelf& shelf = thread_state.views;
  if (!is_blank || shelf.count == shelf.room) {
    delete impl;
    return;
  }
  impl->references.store(1, std::memory_order_relaxed);
  impl->weak = false;
  impl->small_count = 0;
  impl->traced = {};
  impl->type.shape.clear();
  impl->strides.clear();
  shelf.tensors[shelf.count++] = impl;
}

}  // namespace tenfold
