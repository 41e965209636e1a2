#include "schedules/src/cpu/chain.h"

#include "runtime/src/core/fail.h"
#include "schedules/src/kernel/label.h"

namespace tenfold {

std::string to_string(const Chain& chain) {
  std::string text = fmt::format("a chain of {} kernels, which reads {} buffers and writes {}\n",
                                 chain.links.size(), chain.inputs, chain.outputs);
  int number = chain.inputs + chain.outputs;
  for (const Chain::Local& local : chain.locals) {
    text += fmt::format("buffer {} is a local {}[{}]\n", number++, local.dtype, local.count);
  }
  for (const Chain::Link& link : chain.links) {
    text += fmt::format("on buffers {}:\n", list_to_string(link.buffers));
    text += to_string(link.scheduled);
  }
  return text;
}

KernelLabel label_of(const CpuKernel& scheduled) {
  if (!scheduled.chain) return label_of(scheduled.kernel);
  std::vector<LabelledPart> parts;
  parts.reserve(scheduled.chain->links.size());
  for (const Chain::Link& link : scheduled.chain->links) {
    parts.push_back({&link.scheduled.kernel, link.buffers});
  }
  return label_of(parts, scheduled.chain->inputs);
}

}  // namespace tenfold
