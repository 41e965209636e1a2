#pragma once

#include <fmt/core.h>

#include <utility>

#include "tenfold/error.h"

namespace tenfold::extensions {

/// Throws `Kind` with a formatted message.
template <class Kind, class... Arguments>
[[noreturn, gnu::cold, gnu::noinline]] void fail(fmt::format_string<Arguments...> format,
                                                 Arguments&&... arguments) {
  throw Kind(fmt::format(format, std::forward<Arguments>(arguments)...));
}

}  // namespace tenfold::extensions
