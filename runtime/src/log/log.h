#pragma once

#include <cstdint>
#include <string_view>
#include <utility>

#include "runtime/src/core/fail.h"

namespace tenfold {

/// tenfold/logging.h says what each is for.
enum class LogTopic : std::uint8_t { Recompile, Compile, DiskCache };

/// Ask this before work that only a message needs.
bool is_logged(LogTopic topic);

/// It may run the host's callback, so hold no lock.
void write_log_line(LogTopic topic, std::string_view message);

template <class... Arguments>
void write_log(LogTopic topic, fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  if (!is_logged(topic)) return;
  write_log_line(topic, fmt::format(format, std::forward<Arguments>(arguments)...));
}

}  // namespace tenfold
