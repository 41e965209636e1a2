#include "runtime/src/gpu/tasks.h"

#include <utility>
#include <variant>

namespace tenfold::gpu {

void turn_copies_into_launches(LoadedWork& loaded, const Target& target, const Planner& planner) {
  std::vector<Command>& commands = loaded.work.commands;
  std::erase_if(commands, [](const Command& command) {
    const auto* copy = std::get_if<ByteCopy>(&command);
    return copy != nullptr && copy->bytes == 0;
  });
  for (std::size_t i = 0; i < commands.size(); ++i) {
    if (const auto* copy = std::get_if<ByteCopy>(&commands[i])) {
      commands[i] = planner.plan_byte_copy(*copy, target);
      loaded.copies.push_back(i);
    }
  }
}

void load(std::span<LoadedWork* const> works, Device device, const Planner& planner) {
  std::vector<CodeRef> codes;
  for (const LoadedWork* const loaded : works) {
    for (const Command& command : loaded->work.commands) {
      if (const auto* launch = std::get_if<Launch>(&command)) codes.push_back(launch->code);
    }
  }
  if (codes.empty()) return;
  std::vector<FunctionRef> functions = planner.load(codes, device);
  auto next = functions.begin();
  for (LoadedWork* const loaded : works) {
    for (const Command& command : loaded->work.commands) {
      if (std::holds_alternative<Launch>(command)) loaded->functions.push_back(std::move(*next++));
    }
  }
}

void TaskList::append(const LoadedWork& loaded, const Places& places) {
  const auto address_of = [&](const Place& place) {
    if (place.buffer >= 0) return places.buffers[place.buffer] + place.offset;
    if (place.buffer == Place::workspace) return places.workspace + place.offset;
    may_fail = true;
    return places.error_record + place.offset;
  };
  auto function = loaded.functions.begin();
  auto next_copy = loaded.copies.begin();
  for (const Command& command : loaded.work.commands) {
    Task task{&command, nullptr, static_cast<std::uint32_t>(addresses.size())};
    if (const auto* launch = std::get_if<Launch>(&command)) {
      task.function = (function++)->get();
      if (next_copy != loaded.copies.end() && &command == &loaded.work.commands[*next_copy]) {
        ++next_copy;
        if (address_of(launch->pointers[0]) == address_of(launch->pointers[1])) continue;
      }
      for (const Place& place : launch->pointers) addresses.push_back(address_of(place));
    } else if (const auto* copy = std::get_if<ByteCopy>(&command)) {
      std::byte* const source = address_of(copy->source);
      std::byte* const destination = address_of(copy->destination);
      if (source == destination || copy->bytes == 0) continue;
      addresses.insert(addresses.end(), {source, destination});
    } else {
      const Gemm& gemm = std::get<Gemm>(command);
      addresses.insert(addresses.end(), {address_of(gemm.a.place), address_of(gemm.b.place),
                                         address_of(gemm.c.place)});
    }
    task.address_count = static_cast<std::uint32_t>(addresses.size()) - task.first_address;
    tasks.push_back(task);
  }
}

void TaskList::clear() {
  tasks.clear();
  addresses.clear();
  may_fail = false;
}

}  // namespace tenfold::gpu
