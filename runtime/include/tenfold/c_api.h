/* Loads and runs a saved Executable on the CPU, from C99 and from any language that can call it.
 * It needs the library tenfold_runtime alone. Load a file only from a source that you would take a
 * shared library from.
 *
 * A function that gives an int gives a status. If that is not TENFOLD_OK, it has changed nothing,
 * but for a handle that it sets to null and for the one case that tenfold_run names. */

#ifndef TENFOLD_C_API_H
#define TENFOLD_C_API_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(readability-identifier-naming) */

/* The statuses: one for each class of tenfold/error.h. Later releases may add to them. */
enum {
  TENFOLD_OK = 0,
  TENFOLD_SHAPE_ERROR = 1,
  TENFOLD_DTYPE_ERROR = 2,
  TENFOLD_INDEX_ERROR = 3,
  TENFOLD_ARGUMENT_ERROR = 4,
  TENFOLD_UNSUPPORTED_ERROR = 5,
  TENFOLD_NUMERICAL_ERROR = 6,
  TENFOLD_MEMORY_ERROR = 7,
  TENFOLD_DEVICE_ERROR = 8,
  TENFOLD_FILE_ERROR = 9,
  TENFOLD_INTERNAL_ERROR = 10
};

/* The dtypes. A bool is one byte that holds 0 or 1. Later releases may add to them. */
enum {
  /* In a spec, an element type that C++ code has registered. No buffer can have it. */
  TENFOLD_OTHER_DTYPE = 0,
  TENFOLD_BOOL = 1,
  TENFOLD_INT32 = 2,
  TENFOLD_INT64 = 3,
  TENFOLD_FLOAT32 = 4,
  TENFOLD_FLOAT64 = 5,
  TENFOLD_COMPLEX64 = 6,
  TENFOLD_COMPLEX128 = 7,
  TENFOLD_INT8 = 8,
  TENFOLD_INT16 = 9,
  TENFOLD_UINT8 = 10,
  TENFOLD_UINT16 = 11,
  TENFOLD_UINT32 = 12,
  TENFOLD_UINT64 = 13,
  TENFOLD_FLOAT16 = 14,
  TENFOLD_BFLOAT16 = 15
};

enum { TENFOLD_MAX_RANK = 64 };

/* Any number of threads may use one at once. */
typedef struct tenfold_executable tenfold_executable;
/* It serves one call at a time, and keeps its executable alive. */
typedef struct tenfold_workspace tenfold_workspace;

/* The caller's memory: `size` elements in row-major order, with no gaps. */
typedef struct tenfold_buffer {
  void* data;
  size_t size;
  int dtype;
} tenfold_buffer;

/* An input or an output. What depends on a symbol that has no value is -1. */
typedef struct tenfold_spec {
  int dtype;
  int rank;
  /* Whether it is an input that may be the very memory of an output. */
  int is_donated;
  /* The number of elements. */
  int64_t size;
  int64_t shape[TENFOLD_MAX_RANK];
} tenfold_spec;

/* NOLINTEND(readability-identifier-naming) */

/* Describes the last failure on this thread, until the next one. It is never null. */
const char* tenfold_error_message(void);

int tenfold_load_executable(const char* path, tenfold_executable** executable);
/* The same for a file's contents, which are not needed afterwards. */
int tenfold_load_executable_bytes(const void* bytes, size_t length,
                                  tenfold_executable** executable);
/* It takes null too. */
void tenfold_free_executable(tenfold_executable* executable);

/* These give 0 for null. */
size_t tenfold_input_count(const tenfold_executable* executable);
size_t tenfold_output_count(const tenfold_executable* executable);
size_t tenfold_symbol_count(const tenfold_executable* executable);
/* It lasts as long as the executable does, and is null if there is no such symbol. */
const char* tenfold_symbol_name(const tenfold_executable* executable, size_t number);

/* From here on, `sizes` holds the value of each symbol, in the order of their names. */

/* With a `size_count` of 0, the symbols have no values. */
int tenfold_input_spec(const tenfold_executable* executable, size_t number, const int64_t* sizes,
                       size_t size_count, tenfold_spec* spec);
int tenfold_output_spec(const tenfold_executable* executable, size_t number, const int64_t* sizes,
                        size_t size_count, tenfold_spec* spec);

/* `threads` is the most that a call may use, or 0 for the library's thread count. */
int tenfold_make_workspace(const tenfold_executable* executable, const int64_t* sizes,
                           size_t size_count, int threads, tenfold_workspace** workspace);
/* Makes it serve other sizes, in the same memory if that is enough. */
int tenfold_resize_workspace(tenfold_workspace* workspace, const int64_t* sizes, size_t size_count);
/* It takes null too. */
void tenfold_free_workspace(tenfold_workspace* workspace);

/* Calls the workspace's executable, as Executable::run does and with no more allocation. Buffers
 * are checked before anything is written. After an error that depends on values, such as an index
 * out of range, the outputs hold nothing of use. */
int tenfold_run(tenfold_workspace* workspace, const tenfold_buffer* inputs, size_t input_count,
                const tenfold_buffer* outputs, size_t output_count);

#ifdef __cplusplus
}
#endif

#endif
