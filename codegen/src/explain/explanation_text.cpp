#include <ostream>

#include "runtime/src/core/fail.h"
#include "tenfold/explanation.h"

namespace tenfold {

std::string to_string(const Explanation& explanation) {
  const std::size_t count = explanation.kernels.size();
  std::string text = fmt::format(
      "{} kernel{}, {:.4g} flops, {:.4g} bytes moved, {} bytes at the peak\n", count,
      count == 1 ? "" : "s", explanation.flops, explanation.bytes, explanation.peak_bytes);
  for (const KernelReport& kernel : explanation.kernels) {
    text += fmt::format("  {}: {:.4g} flops, {:.4g} bytes, {}\n", kernel.name, kernel.flops,
                        kernel.bytes, list_to_string(kernel.ops));
  }
  text += "\n== graph ==\n" + explanation.graph;
  for (const KernelReport& kernel : explanation.kernels) {
    text += fmt::format("\n== {} ==\n{}", kernel.name, kernel.source);
  }
  return text;
}

std::ostream& operator<<(std::ostream& stream, const Explanation& explanation) {
  return stream << to_string(explanation);
}

}  // namespace tenfold
