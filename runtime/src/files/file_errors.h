#pragma once

#include <new>
#include <string>
#include <string_view>
#include <typeinfo>

#include "runtime/src/core/fail.h"

namespace tenfold {

/// Gives what `work()` does, and starts the message of a refusal with `op` and the file's `name`,
/// which records know nothing of.
template <class Work>
auto naming_file(std::string_view op, std::string_view name, const Work& work) {
  const auto rethrow = [&]<class Kind>(const Kind& error) {
    // A class of the user's own comes from an extension op, and is passed on.
    if (typeid(error) != typeid(Kind)) return;
    const std::string_view message = error.what();
    if (message.find(name) != message.npos) fail<Kind>("{}: {}", op, message);
    fail<Kind>("{}: {}: {}", op, name, message);
  };
  try {
    return work();
  } catch (const FileError& error) {
    rethrow(error);
    throw;
  } catch (const UnsupportedError& error) {
    rethrow(error);
    throw;
  } catch (const ArgumentError& error) {
    rethrow(error);
    throw;
  } catch (const std::bad_alloc&) {
    fail<MemoryError>("{}: {}: out of memory", op, name);
  }
}

/// Records are read into types that check what they are made of, and blame the library for a fault.
/// Here the file is to blame.
template <class Read>
void read_sound_records(const Read& read) try {
  read();
} catch (const InternalError& error) {
  constexpr std::string_view blame = "internal error, please report it: ";
  std::string_view fault = error.what();
  if (fault.starts_with(blame)) fault.remove_prefix(blame.size());
  fail<FileError>("it is malformed: {}", fault);
}

inline std::string quoted_path(const std::string& path) { return "'" + path + "'"; }

inline constexpr std::string_view name_of_bytes = "the file in memory";

}  // namespace tenfold
