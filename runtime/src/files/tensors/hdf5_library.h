#pragma once

#include <cstddef>
#include <cstdint>

// The HDF5 library, which is opened at run time. What is declared here has been the same since its
// version 1.10, so Tenfold builds without its headers and works with whichever is installed.

namespace tenfold::tensor_files::hdf5 {

using Id = std::int64_t;
using Size = std::uint64_t;

/// Stands for default properties, a whole dataspace, and the thread's own stack of errors.
inline constexpr Id by_default = 0;

/// H5T_class_t.
enum class TypeClass : int { Integer = 0, Float = 1, Compound = 6, Enum = 8, Complex = 11 };

/// Its first member is the kind of link, in every version.
using VisitLink = int(Id group, const char* name, const int* information, void* data);

/// Each as X(result, name, parameters...). A negative result is a failure.
#define TENFOLD_HDF5_FUNCTIONS(X)                                                            \
  X(Id, H5Fopen, const char*, unsigned, Id)                                                  \
  X(Id, H5Fcreate, const char*, unsigned, Id, Id)                                            \
  X(int, H5Fflush, Id, int)                                                                  \
  X(Id, H5Oopen, Id, const char*, Id)                                                        \
  X(int, H5Iget_type, Id)                                                                    \
  X(int, H5Lvisit, Id, int, int, VisitLink*, void*)                                          \
  X(Id, H5Dcreate2, Id, const char*, Id, Id, Id, Id, Id)                                     \
  X(Id, H5Dget_type, Id)                                                                     \
  X(Id, H5Dget_space, Id)                                                                    \
  X(Id, H5Dget_create_plist, Id)                                                             \
  X(int, H5Dread, Id, Id, Id, Id, Id, void*)                                                 \
  X(int, H5Dwrite, Id, Id, Id, Id, Id, const void*)                                          \
  X(Id, H5Screate_simple, int, const Size*, const Size*)                                     \
  X(int, H5Sget_simple_extent_type, Id)                                                      \
  X(int, H5Sget_simple_extent_dims, Id, Size*, Size*)                                        \
  X(Id, H5Pcreate, Id)                                                                       \
  X(int, H5Pget_layout, Id)                                                                  \
  X(int, H5Pall_filters_avail, Id)                                                           \
  X(int, H5Pget_external_count, Id)                                                          \
  X(int, H5Pset_create_intermediate_group, Id, unsigned)                                     \
  X(int, H5Pset_char_encoding, Id, int)                                                      \
  X(int, H5Pset_chunk, Id, int, const Size*)                                                 \
  X(int, H5Pset_shuffle, Id)                                                                 \
  X(int, H5Pset_deflate, Id, unsigned)                                                       \
  X(Id, H5Tcopy, Id)                                                                         \
  X(Id, H5Tcreate, TypeClass, std::size_t)                                                   \
  X(Id, H5Tenum_create, Id)                                                                  \
  X(int, H5Tenum_insert, Id, const char*, const void*)                                       \
  X(int, H5Tinsert, Id, const char*, std::size_t, Id)                                        \
  X(int, H5Tget_class, Id)                                                                   \
  X(std::size_t, H5Tget_size, Id)                                                            \
  X(int, H5Tset_size, Id, std::size_t)                                                       \
  X(int, H5Tget_sign, Id)                                                                    \
  X(std::size_t, H5Tget_ebias, Id)                                                           \
  X(int, H5Tset_ebias, Id, std::size_t)                                                      \
  X(int, H5Tset_fields, Id, std::size_t, std::size_t, std::size_t, std::size_t, std::size_t) \
  X(Id, H5Tget_super, Id)                                                                    \
  X(int, H5Tget_nmembers, Id)                                                                \
  X(int, H5Tget_member_index, Id, const char*)                                               \
  X(Id, H5Tget_member_type, Id, unsigned)

// NOLINTBEGIN(readability-identifier-naming): the names are HDF5's.
struct Functions {
#define TENFOLD_X(Result, name, ...) Result (*name)(__VA_ARGS__);
  TENFOLD_HDF5_FUNCTIONS(TENFOLD_X)
#undef TENFOLD_X
};
// NOLINTEND(readability-identifier-naming)

/// Only in a Session.
const Functions& functions();
/// One of the library's variables that hold an Id, as in "H5T_IEEE_F32LE_g".
Id predefined(const char* symbol);
/// A function that only some versions have.
void* find(const char* symbol);

/// Throws FileError, with the library's reason, if `result` is negative.
std::int64_t checked(std::int64_t result);

/// While it lives the library, which need not be thread-safe, is this thread's and prints nothing.
/// Sessions may nest. Throws UnsupportedError if there is no library.
class Session {
 public:
  Session();
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

 private:
  void* printer_ = nullptr;
  void* printer_data_ = nullptr;
};

/// Owns an Id of any kind, which it checks. It is made and destroyed in a Session.
class Handle {
 public:
  explicit Handle(Id id) : id_(checked(id)) {}
  Handle(Handle&& other) noexcept : id_(other.id_) { other.id_ = -1; }
  ~Handle();

  operator Id() const { return id_; }

 private:
  Id id_;
};

}  // namespace tenfold::tensor_files::hdf5
