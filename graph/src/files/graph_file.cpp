#include <utility>

#include "graph/src/files/graph_records.h"
#include "graph/src/files/traced_graph_data.h"
#include "runtime/src/core/float_mode.h"
#include "runtime/src/files/disk.h"
#include "runtime/src/files/extension_records.h"
#include "runtime/src/files/file_errors.h"

namespace tenfold {
namespace {

struct GraphRoot {
  Graph graph = {};
  std::vector<int> donated = {};
  std::string trees = {};
};

void transcribe(Archive& archive, GraphRoot& root) {
  archive.field(1, root.graph);
  archive.field(2, root.donated, {});
  archive.field(3, root.trees, {});
  archive.end();
}

TracedGraph load(std::string_view file, const LoadGraphOptions& options) {
  const InterpreterScope eager(nullptr);
  const DefaultFloatMode mode;
  Pool pool(file, FileKind::Graph);
  Archive archive(pool, pool.root());
  archive.state<ExtensionTable>().ops = options.extensions;
  GraphRoot root;
  read_sound_records([&] { transcribe(archive, root); });
  return make_traced_graph(std::move(root.graph), std::move(root.donated), std::move(root.trees));
}

}  // namespace

void save_graph(const std::string& path, const TracedGraph& graph,
                const SaveGraphOptions& options) {
  if (options.rule_depth < 0 || options.rule_depth > deepest_rule) {
    fail<ArgumentError>("save_graph: rule_depth is {}, but must be from 0 to {}",
                        options.rule_depth, deepest_rule);
  }
  naming_file("save_graph", quoted_path(path), [&] {
    const InterpreterScope eager(nullptr);
    const detail::TracedGraphData& data = data_of(graph);
    const HintScope hints(data.graph->hints);
    GraphRoot root{*data.graph, data.donated, data.trees};
    Pool pool;
    Archive archive(pool);
    archive.state<RuleDepth>().limit = options.rule_depth;
    transcribe(archive, root);
    const Pool::Piece piece = pool.add(archive.take());
    write_atomically(path, std::move(pool).finish(FileKind::Graph, piece));
  });
}

TracedGraph load_graph(const std::string& path, const LoadGraphOptions& options) {
  return naming_file("load_graph", quoted_path(path),
                     [&] { return load(read_saved_file(path, FileKind::Graph), options); });
}

TracedGraph load_graph(std::span<const std::byte> bytes, const LoadGraphOptions& options) {
  return naming_file("load_graph", name_of_bytes, [&] {
    return load({reinterpret_cast<const char*>(bytes.data()), bytes.size()}, options);
  });
}

}  // namespace tenfold
