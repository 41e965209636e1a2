#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "runtime/src/core/product_scales.h"
#include "runtime/src/gpu/planner.h"
#include "runtime/src/gpu/work.h"

namespace tenfold::gpu {

/// Work that can run on one device.
struct LoadedWork {
  Work work;
  /// One for each launch, in order.
  std::vector<FunctionRef> functions = {};
  /// Which of the commands are launches that stand for a ByteCopy.
  std::vector<std::size_t> copies = {};
};

/// Makes the work fit to be replayed, before it is loaded. A graph's copy nodes are tied to the
/// mapping of their memory, which the pool may change, but a kernel's node holds only addresses.
void turn_copies_into_launches(LoadedWork& loaded, const Target& target,
                               const Planner& planner = {});

/// Fills in the functions of all of `works`, so that their codes are compiled side by side.
void load(std::span<LoadedWork* const> works, Device device, const Planner& planner = {});

/// One run of a command. It refers to a LoadedWork.
struct Task {
  const Command* command = nullptr;
  /// Null unless the command is a launch.
  const Function* function = nullptr;
  /// Its part of the list's addresses: a launch's pointers; a copy's source and destination; or a
  /// product's a, b and c.
  std::uint32_t first_address = 0;
  std::uint32_t address_count = 0;

  bool operator==(const Task& other) const = default;
};

/// The memory that Places name.
struct Places {
  std::span<std::byte* const> buffers;
  std::byte* workspace;
  std::byte* error_record;
};

/// Commands with their addresses, which run in order.
struct TaskList {
  std::vector<Task> tasks = {};
  std::vector<std::byte*> addresses = {};
  /// Whether some task can write the ErrorRecord.
  bool may_fail = false;
  bool allows_tf32 = false;
  /// They hold for each of its products. A list that is replayed has none.
  ProductScales scales = {};

  /// A copy from an address to itself is left out.
  void append(const LoadedWork& loaded, const Places& places);
  void clear();

  std::span<std::byte* const> addresses_of(const Task& task) const {
    return std::span(addresses).subspan(task.first_address, task.address_count);
  }
};

}  // namespace tenfold::gpu
