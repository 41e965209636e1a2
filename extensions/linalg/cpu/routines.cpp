#include "extensions/linalg/cpu/routines.h"

#include <string>

namespace tenfold::linalg::cpu {

Routines find_routines(char prefix) {
  const auto find = [&](const char* name) { return lapack::routine(prefix + std::string(name)); };
  const bool real = prefix == 's' || prefix == 'd';
  return {.gesdd = find("gesdd"),
          .gesvd = find("gesvd"),
          .syevd = find(real ? "syevd" : "heevd"),
          .geev = find("geev"),
          .geqrf = find("geqrf"),
          .geqp3 = find("geqp3"),
          .orgqr = find(real ? "orgqr" : "ungqr"),
          .getrf = find("getrf"),
          .potrf = find("potrf"),
          .trsm = find("trsm"),
          .trsv = find("trsv")};
}

}  // namespace tenfold::linalg::cpu
