#include "tenfold/library_extensions.h"

#include "extensions/convolution/ops.h"
#include "extensions/fft/transform.h"
#include "extensions/linalg/krylov/convergence.h"
#include "extensions/linalg/ops/ops.h"
#include "extensions/linalg/rules/rules.h"
#include "extensions/sparse/ops.h"
#include "extensions/tropical/winners.h"

namespace tenfold {

std::vector<Extension> library_extensions() {
  std::vector<Extension> all;
  for (const Extension& op : linalg::ops::all()) all.push_back(op);
  for (const fft::Kind kind : {fft::Kind::Complex, fft::Kind::FromReal, fft::Kind::ToReal}) {
    all.push_back(fft::op(kind));
  }
  for (const Extension& op : linalg::rules::ops()) all.push_back(op);
  all.push_back(linalg::krylov::convergence_check());
  for (const Extension& op : convolution::all_ops()) all.push_back(op);
  for (const Extension& op : sparse::ops::all()) all.push_back(op);
  all.push_back(tropical::winners());
  return all;
}

}  // namespace tenfold
