#include <map>
#include <string>
#include <vector>

#include "codegen/src/halide/statement/statement_passes.h"
#include "runtime/src/core/fail.h"

namespace tenfold::halide {
namespace {

using namespace Halide::Internal;
using Halide::Expr;

std::string chain_buffer_name(int number) { return fmt::format("buffer{}", number); }

/// LLVM is told that buffers with different names never overlap, so each must have just one.
class BufferRenamer : public IRMutator {
 public:
  explicit BufferRenamer(const Chain::Link& link) {
    for (int number = 0; number < std::ssize(link.buffers); ++number) {
      names_[buffer_name(link.scheduled.kernel, number)] = chain_buffer_name(link.buffers[number]);
    }
  }

 private:
  using IRMutator::visit;

  const std::string& renamed(const std::string& name) const {
    const auto found = names_.find(name);
    return found == names_.end() ? name : found->second;
  }

  Stmt visit(const LetStmt* let) override {
    return names_.contains(let->name) ? mutate(let->body) : IRMutator::visit(let);
  }

  Expr visit(const Load* load) override {
    return Load::make(load->type, renamed(load->name), mutate(load->index), load->image,
                      load->param, mutate(load->predicate), load->alignment);
  }

  Stmt visit(const Store* store) override {
    return Store::make(renamed(store->name), mutate(store->value), mutate(store->index),
                       store->param, mutate(store->predicate), store->alignment);
  }

  std::map<std::string, std::string> names_;
};

}  // namespace

Stmt join_links(const Chain& chain, std::vector<Stmt> bodies) {
  for (std::size_t i = 0; i < bodies.size(); ++i) {
    bodies[i] = BufferRenamer(chain.links[i]).mutate(bodies[i]);
  }
  Stmt body = Block::make(bodies);
  const int given = chain.inputs + chain.outputs;
  for (int i = 0; i < std::ssize(chain.locals); ++i) {
    const auto [dtype, count] = chain.locals[i];
    const std::string name = chain_buffer_name(given + i);
    body = Allocate::make(name, carrier_type(dtype), Halide::MemoryType::Stack,
                          {static_cast<int>(is_complex(dtype) ? 2 * count : count)}, const_true(),
                          Block::make(body, Free::make(name)));
  }
  for (int number = given; number-- > 0;) {
    body = LetStmt::make(chain_buffer_name(number), buffer_address(number), body);
  }
  return body;
}

}  // namespace tenfold::halide
