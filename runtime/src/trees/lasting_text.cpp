#include <functional>
#include <mutex>
#include <set>
#include <string>

#include "runtime/src/threads/mutex.h"
#include "tenfold/tree.h"

namespace tenfold::detail {

std::string_view lasting_text(std::string_view text) {
  struct Texts {
    Mutex mutex;
    std::set<std::string, std::less<>> all;
  };
  // Never destroyed, since a static function may still be called while the program ends.
  static auto* const texts = new Texts();
  const std::scoped_lock lock(texts->mutex);
  const auto known = texts->all.find(text);
  return known != texts->all.end() ? *known : *texts->all.emplace(text).first;
}

const char* lasting_text(const char* text) {
  // What a std::string holds ends in a null character.
  return text == nullptr ? nullptr : lasting_text(std::string_view(text)).data();
}

}  // namespace tenfold::detail
