/* Runs a saved value and gradient of a function of one float64 vector, at (1, 2, 3). */

#include <stdio.h>
#include <tenfold/c_api.h>

static int print_gradient(const char* path) {
  double x[3] = {1, 2, 3}, value, gradient[3];
  const int64_t n = 3;
  const tenfold_buffer inputs[] = {{x, 3, TENFOLD_FLOAT64}};
  const tenfold_buffer outputs[] = {{&value, 1, TENFOLD_FLOAT64}, {gradient, 3, TENFOLD_FLOAT64}};
  tenfold_executable* function = NULL;
  tenfold_workspace* workspace = NULL;

  int status = tenfold_load_executable(path, &function);
  if (status == TENFOLD_OK) status = tenfold_make_workspace(function, &n, 1, 1, &workspace);
  if (status == TENFOLD_OK) status = tenfold_run(workspace, inputs, 1, outputs, 2);
  if (status == TENFOLD_OK) {
    printf("%g %g %g %g\n", value, gradient[0], gradient[1], gradient[2]);
  } else {
    fprintf(stderr, "%s\n", tenfold_error_message());
  }
  tenfold_free_workspace(workspace);
  tenfold_free_executable(function);
  return status;
}

int main(int count, char** words) {
  if (count == 2) return print_gradient(words[1]);
  fputs("usage: from_c FILE\n", stderr);
  return TENFOLD_ARGUMENT_ERROR;
}
