#include "runtime/src/log/log.h"

#include <cxxabi.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <string>

#include "runtime/src/threads/mutex.h"
#include "tenfold/logging.h"

namespace tenfold {
namespace {

/// In the order of LogTopic.
constexpr std::array<std::string_view, 3> topic_names = {"recompile", "compile", "disk_cache"};

/// A bit for each topic.
using Topics = unsigned;
constexpr Topics every_topic = (1U << topic_names.size()) - 1;
constexpr Topics not_yet_read = ~0U;

constinit std::atomic<Topics> chosen = not_yet_read;
constinit thread_local bool is_in_callback = false;

struct Sink {
  Mutex mutex;
  std::shared_ptr<const LogCallback> callback;
};

Sink& sink() {
  // Never destroyed, since other threads may log while the process exits.
  static auto* const instance = new Sink;
  return *instance;
}

std::string names_of(Topics topics) {
  std::string text;
  for (std::size_t i = 0; i < topic_names.size(); ++i) {
    if ((topics >> i & 1U) != 0) text.append(text.empty() ? "" : ",").append(topic_names[i]);
  }
  return text;
}

struct Parsed {
  Topics topics = 0;
  /// Empty if every word is known.
  std::string complaint;
};

Parsed parse(std::string_view list) {
  Parsed parsed;
  while (!list.empty()) {
    const std::string_view word = list.substr(0, list.find_first_of(", "));
    list.remove_prefix(std::min(list.size(), word.size() + 1));
    if (const auto* const found = std::ranges::find(topic_names, word);
        found != topic_names.end()) {
      parsed.topics |= 1U << (found - topic_names.begin());
    } else if (word == "all") {
      parsed.topics = every_topic;
    } else if (!word.empty()) {
      parsed.complaint = fmt::format("there is no topic '{}'; use 'all', or some of '{}'", word,
                                     names_of(every_topic));
    }
  }
  return parsed;
}

void print(std::string_view topic, std::string_view message) {
  // One write, so that the lines of several threads do not mix.
  const std::string line = fmt::format("tenfold {}: {}\n", topic, message);
  std::fwrite(line.data(), 1, line.size(), stderr);
}

Topics current_topics() {
  Topics topics = chosen.load(std::memory_order_relaxed);
  if (topics != not_yet_read) return topics;
  const char* const setting = std::getenv("TENFOLD_LOG");
  const Parsed parsed = parse(setting == nullptr ? "" : setting);
  if (!chosen.compare_exchange_strong(topics, parsed.topics)) return topics;
  // Whoever set the variable is waiting for output, and a typing error should not stop their work.
  if (!parsed.complaint.empty()) print("TENFOLD_LOG", parsed.complaint);
  return parsed.topics;
}

}  // namespace

bool is_logged(LogTopic topic) {
  return (current_topics() >> static_cast<unsigned>(topic) & 1U) != 0;
}

void write_log_line(LogTopic topic, std::string_view message) {
  if (!is_logged(topic) || is_in_callback) return;
  const std::string_view name = topic_names[static_cast<std::size_t>(topic)];
  std::shared_ptr<const LogCallback> callback;
  {
    const std::scoped_lock lock(sink().mutex);
    callback = sink().callback;
  }
  if (!callback) return print(name, message);
  is_in_callback = true;
  try {
    (*callback)(name, message);
  } catch (const abi::__forced_unwind&) {
    throw;
  } catch (...) {  // NOLINT(bugprone-empty-catch): logging must not change what a call does.
  }
  is_in_callback = false;
}

void set_log_topics(std::string_view topics) {
  const Parsed parsed = parse(topics);
  if (!parsed.complaint.empty()) fail<ArgumentError>("set_log_topics: {}", parsed.complaint);
  chosen = parsed.topics;
}

std::string log_topics() { return names_of(current_topics()); }

void set_log_callback(LogCallback callback) {
  auto other = callback ? std::make_shared<const LogCallback>(std::move(callback)) : nullptr;
  const std::scoped_lock lock(sink().mutex);
  sink().callback.swap(other);
}

}  // namespace tenfold
