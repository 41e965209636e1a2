#include <algorithm>
#include <atomic>
#include <chrono>
#include <iterator>
#include <memory>
#include <new>
#include <thread>
#include <vector>

#include "python/src/gil.h"
#include "python/src/module.h"
#include "python/src/signals.h"
#include "python/src/transforms/callbacks.h"
#include "tenfold/threads.h"

namespace tenfold::python {
namespace {

/// The task of one loop, which Python may keep for longer than the loop lasts. The GIL guards it.
class LentTask {
 public:
  explicit LentTask(const std::function<void(int)>& task) : task_(&task) {}

  void operator()(int index) {
    const auto* const task = task_;
    if (task == nullptr) return;
    ++running_;
    {
      const StoppedBy flag(is_abandoned_);
      const Unlocked others_run;
      (*task)(index);
    }
    --running_;
  }

  /// Waits for the calls that have begun, and makes later ones do nothing.
  void take_back(bool has_failed) {
    task_ = nullptr;
    is_abandoned_ = has_failed;
    while (running_ > 0) {
      const Unlocked others_run;
      std::this_thread::sleep_for(std::chrono::microseconds(100));
    }
  }

 private:
  const std::function<void(int)>* task_;
  int running_ = 0;
  std::atomic<bool> is_abandoned_ = false;
};

void call_parallel_for(nb::handle function, int count, const std::function<void(int)>& task) {
  // A small op keeps the GIL, and with it references that Python code could leave dangling.
  if (PyGILState_Check() != 0) {
    for (int index = 0; index < count; ++index) task(index);
    return;
  }
  const Locked gil;
  const auto lent = std::make_shared<LentTask>(task);
  try {
    call_with(function, nb::make_tuple(count, nb::cpp_function([lent](int i) { (*lent)(i); })));
  } catch (...) {
    lent->take_back(true);
    throw;
  }
  lent->take_back(false);
}

ParallelFor to_parallel_for(const char* caller, nb::handle function) {
  if (function.is_none()) return {};
  check_callable(caller, function);
  return [held = kept(nb::borrow(function))](int count, const std::function<void(int)>& task) {
    call_parallel_for(*held, count, task);
  };
}

/// What Python sees as `tenfold.ThreadScope`.
struct ThreadScopeObject {
  int count;
  ParallelFor parallel_for;
};

struct EnteredScope {
  const ThreadScopeObject* object;
  /// Left alone if the thread ends inside the block, since it may hold a Python object.
  ThreadScope* scope;
};

thread_local std::vector<EnteredScope> entered_scopes;

void make_scope(ThreadScopeObject* self, int count, nb::handle function) {
  const ThreadScope checks_the_count(count);
  new (self) ThreadScopeObject{count, to_parallel_for("ThreadScope", function)};
}

void enter(const ThreadScopeObject& self) {
  entered_scopes.reserve(entered_scopes.size() + 1);
  entered_scopes.push_back({&self, new ThreadScope(self.count, self.parallel_for)});
}

/// Blocks in generators and coroutines may end in any order.
void leave(const ThreadScopeObject& self, const nb::args& /*exception*/) {
  const auto latest = std::ranges::find(entered_scopes.rbegin(), entered_scopes.rend(), &self,
                                        &EnteredScope::object);
  if (latest == entered_scopes.rend()) {
    throw ArgumentError("ThreadScope: this thread is leaving a block that it did not enter");
  }
  const std::unique_ptr<ThreadScope> scope(latest->scope);
  entered_scopes.erase(std::next(latest).base());
}

void set_for_process(nb::handle function) {
  unlocked(set_parallel_for)(to_parallel_for("set_parallel_for", function));
}

/// These are imported at their first use. A child that was forked while another thread was
/// importing one would wait for that thread for ever.
void finish_imports() {
  for (const char* const name : {"dataclasses", "inspect", "numpy"}) nb::module_::import_(name);
}

}  // namespace

void bind_threads(nb::module_& module) {
  nb::module_::import_("os").attr("register_at_fork")("before"_a =
                                                          nb::cpp_function(finish_imports));
  module.def("set_parallel_for", set_for_process, "parallel_for"_a.none(),
             nb::sig("def set_parallel_for(parallel_for: "
                     "Callable[[int, Callable[[int], None]], object] | None) -> None"),
             "Has all parallel work go through `parallel_for(count, task)`, which calls `task(i)`\n"
             "for each `i` in `range(count)`, on any threads, and waits for them. Tenfold then\n"
             "starts no thread. None brings back Tenfold's pool.");
  nb::class_<ThreadScopeObject>(
      module, "ThreadScope", nb::is_final(),
      "A context manager in which this thread's calls use at most `count`\n"
      "threads, and go through `parallel_for` if that is given.")
      .def("__init__", make_scope, "count"_a, "parallel_for"_a = nb::none(),
           nb::sig("def __init__(self, count: int, parallel_for: "
                   "Callable[[int, Callable[[int], None]], object] | None = None) -> None"))
      .def("__enter__", enter)
      .def("__exit__", leave);
}

}  // namespace tenfold::python
