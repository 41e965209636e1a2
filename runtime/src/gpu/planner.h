#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "runtime/src/gpu/compiler.h"

namespace tenfold::gpu {

/// What a program asks while it is linked for a GPU. This class passes each request to the function
/// of `compiler()` that has its name; that of a saved program has the answers already. Any thread
/// may call one.
class Planner {
 public:
  virtual ~Planner() = default;

  virtual Work plan_primitive(const PrimitiveUse& use, const Target& target) const {
    return compiler().plan_primitive(use, target);
  }
  virtual Work plan_copy(const ArrayRef& source, const ArrayRef& destination,
                         const Target& target) const {
    return compiler().plan_copy(source, destination, target);
  }
  virtual Work plan_swap(std::int64_t bytes, const Target& target) const {
    return compiler().plan_swap(bytes, target);
  }
  virtual Launch plan_byte_copy(const ByteCopy& copy, const Target& target) const {
    return compiler().plan_byte_copy(copy, target);
  }
  virtual std::vector<FunctionRef> load(std::span<const CodeRef> codes, Device device) const {
    return compiler().load(codes, device);
  }
};

}  // namespace tenfold::gpu
