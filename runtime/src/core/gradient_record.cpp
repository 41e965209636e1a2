#include "runtime/src/core/gradient_record.h"

#include <utility>

namespace tenfold {
namespace {

thread_local bool recording = true;
thread_local bool destroying = false;
thread_local GradientRecord* doomed = nullptr;

}  // namespace

void GradientRecord::destroy(GradientRecord* record) noexcept {
  record->next_to_destroy_ = std::exchange(doomed, record);
  if (std::exchange(destroying, true)) return;
  while (doomed != nullptr) delete std::exchange(doomed, doomed->next_to_destroy_);
  destroying = false;
}

bool is_recording() { return recording; }

bool set_recording(bool on) { return std::exchange(recording, on); }

}  // namespace tenfold
