#pragma once

#include <exception>

#include "tenfold/c_api.h"

namespace tenfold::c_api {

/// Keeps the message for `tenfold_error_message`.
int report(const std::exception& error) noexcept;

/// Calls `work`, and gives what it throws as a status.
template <class Work>
int status_of(const Work& work) {
  try {
    work();
    return TENFOLD_OK;
  } catch (const std::exception& error) {
    return report(error);
  }
}

}  // namespace tenfold::c_api
