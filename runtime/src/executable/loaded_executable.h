#pragma once

#include <atomic>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/src/core/lru_cache.h"
#include "runtime/src/executable/executable_data.h"
#include "runtime/src/executable/loaded_program.h"
#include "runtime/src/executable/size_binding.h"

namespace tenfold {

class PhaseSequence;

/// What an Executable points to: its data, and the programs made from that for particular sizes.
/// Nothing is linked before it is needed, so one for a GPU can be made and saved with none present.
class LoadedExecutable {
 public:
  /// It is valid no longer than its LoadedExecutable is.
  using ProgramRef = std::shared_ptr<const LoadedProgram>;

  explicit LoadedExecutable(ExecutableData data);

  static const LoadedExecutable& of(const Executable& executable) { return *executable.loaded_; }
  static Executable handle(std::shared_ptr<const LoadedExecutable> loaded) {
    return Executable(std::move(loaded));
  }

  const ExecutableData& data() const { return data_; }
  const SizeBinding& binding() const { return binding_; }
  const std::vector<Spec>& inputs() const { return inputs_; }
  const std::vector<Spec>& outputs() const { return outputs_; }
  const std::vector<std::string>& symbols() const { return symbols_; }
  /// Null unless it has several phases. Then this runs it, and it has no one program.
  const PhaseSequence* phases() const { return phases_.get(); }

  /// Throws ShapeError unless these are just its symbols, and meet its constraints.
  SizeValues checked(const Sizes& sizes) const;

  /// The arguments have the inputs' ranks. Throws ShapeError if their shapes do not fit.
  ProgramRef program_for(std::span<const Tensor> arguments) const;
  /// The sizes have been checked.
  ProgramRef program_for(const SizeValues& sizes) const;

 private:
  /// A value that is made at first use, with no lock: of threads that race, one wins.
  template <class T>
  class Lazy {
   public:
    ~Lazy() { delete value_.load(); }

    template <class Make>
    const T& get(const Make& make) const {
      const T* value = value_.load(std::memory_order_acquire);
      if (value != nullptr) return *value;
      auto made = std::make_unique<const T>(make());
      return value_.compare_exchange_strong(value, made.get()) ? *made.release() : *value;
    }

   private:
    mutable std::atomic<const T*> value_ = nullptr;
  };

  /// `key` has the symbolic extents of the inputs, and `sizes` is called only on a miss.
  template <class FindSizes>
  ProgramRef find_or_link(std::string_view key, const FindSizes& sizes) const;
  LoadedProgram link(const SizeValues& sizes) const;
  LoadedProgram link_for_gpu(Program program) const;

  ExecutableData data_;
  SizeBinding binding_;
  std::vector<Spec> inputs_;
  std::vector<Spec> outputs_;
  std::vector<std::string> symbols_;
  std::shared_ptr<const PhaseSequence> phases_;
  /// The program's constants and then the fallback's, which all sizes share.
  Lazy<std::vector<Tensor>> gpu_constants_[2];
  /// The first serves if there are no symbols, and else the second.
  Lazy<LoadedProgram> only_program_;
  mutable LruCache<const LoadedProgram> programs_;
};

}  // namespace tenfold
