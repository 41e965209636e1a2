#pragma once

#include <functional>
#include <string>
#include <string_view>

// Tenfold prints nothing unless it is asked to. The log says what it does behind a call.

namespace tenfold {

/// Chooses the topics to log, in place of those of TENFOLD_LOG: "all", "" for none, or a list with
/// commas of
///   recompile    why a jitted function is traced and compiled again
///   compile      each kernel that is compiled, and what is done in the background
///   disk_cache   what is read from and written to the disk cache, and why it cannot be
/// Throws ArgumentError for any other.
void set_log_topics(std::string_view topics);
std::string log_topics();

/// It may be called on any thread, and on several at once. What it throws is ignored, and what it
/// would cause to be logged is dropped.
using LogCallback = std::function<void(std::string_view topic, std::string_view message)>;

/// Sends messages to `callback`, or with an empty one to the standard error, as at the start.
void set_log_callback(LogCallback callback);

}  // namespace tenfold
