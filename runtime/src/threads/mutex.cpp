#include "runtime/src/threads/mutex.h"

namespace tenfold {

void Mutex::lock() { mutex_.lock(); }

void Mutex::unlock() { mutex_.unlock(); }

}  // namespace tenfold
