#include "runtime/src/files/gpu_records.h"

#include <memory>

#include "runtime/src/files/value_records.h"

namespace tenfold {

template <>
inline constexpr std::string_view saved_name<gpu::Launch> = "launch";
template <>
inline constexpr std::string_view saved_name<gpu::ByteCopy> = "byte_copy";
template <>
inline constexpr std::string_view saved_name<gpu::Gemm> = "gemm";

namespace gpu {

static_assert(Place::workspace == -1 && Place::error_record == -2, "files hold these numbers");

// These are static, as a look-up by argument does not see into an unnamed namespace.

static void transcribe(Archive& archive, CodeRef& code) {
  auto& table = archive.state<CodeTable>();
  std::size_t place = 0;
  if (!archive.is_reading()) {
    place = table.places.try_emplace(code->body, table.codes.size()).first->second;
  }
  CodeRef first = code;
  archive.shared(first, place, [&] {
    std::string entry = code ? code->entry : "";
    archive.field(1, entry);
    archive.end();
    if (archive.is_reading()) first = std::make_shared<const Code>(Code{std::move(entry), ""});
    table.codes.push_back(first);
  });
  if (archive.is_reading()) code = first;
}

static void transcribe(Archive& archive, Place& place) {
  transcribe(archive, place.buffer);
  transcribe(archive, place.offset);
}

static void transcribe(Archive& archive, SizedPlace& place) {
  transcribe(archive, place.buffer);
  transcribe(archive, place.offset);
}

static void transcribe(Archive& archive, Launch& launch) {
  archive.field(1, launch.code);
  archive.field(2, launch.grid);
  archive.field(3, launch.block);
  archive.field(4, launch.pointers);
  archive.field(5, launch.parameters);
  archive.end();
}

void transcribe(Archive& archive, ByteCopy& copy) {
  archive.field(1, copy.source);
  archive.field(2, copy.destination);
  archive.field(3, copy.bytes);
  archive.end();
}

static void transcribe(Archive& archive, Gemm::Matrix& matrix) {
  archive.choice("form of a matrix", matrix.form,
                 {{"plain", Gemm::Form::Plain},
                  {"transposed", Gemm::Form::Transposed},
                  {"adjoint", Gemm::Form::Adjoint}});
  archive.field(1, matrix.place);
  archive.field(2, matrix.leading);
  archive.field(3, matrix.batch_stride);
  archive.end();
}

static void transcribe(Archive& archive, Gemm& gemm) {
  archive.field(1, gemm.dtype);
  archive.field(2, gemm.m);
  archive.field(3, gemm.n);
  archive.field(4, gemm.k);
  archive.field(5, gemm.batch);
  archive.field(6, gemm.a);
  archive.field(7, gemm.b);
  archive.field(8, gemm.c);
  archive.end();
}

void transcribe(Archive& archive, Work& work) {
  archive.field(1, work.commands);
  archive.field(2, work.workspace_bytes);
  archive.end();
}

static void transcribe(Archive& archive, DerivedSize& derived) {
  archive.field(1, derived.size);
  archive.field(2, derived.rounds_up);
  archive.end();
}

static void transcribe(Archive& archive, SizedLaunch& launch) {
  archive.field(1, launch.code);
  archive.field(2, launch.runs);
  archive.field(3, launch.grid);
  archive.field(4, launch.threads);
  archive.field(5, launch.pointers);
  archive.field(6, launch.numbers);
  archive.field(7, launch.divisors);
  archive.end();
}

void transcribe(Archive& archive, FusedKernel& kernel) {
  archive.field(1, kernel.derived);
  archive.field(2, kernel.launches);
  archive.field(3, kernel.workspace_bytes);
  archive.end();
}

}  // namespace gpu
}  // namespace tenfold
