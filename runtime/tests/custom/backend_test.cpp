#include "tenfold/backend.h"

#include <atomic>
#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <new>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "runtime/tests/ops/expectations.h"
#include "tenfold/outputs.h"

namespace tenfold::op_tests {
namespace {

/// Has only the kernels that a test gives it.
class Scripted final : public Backend {
 public:
  using Kernel = std::function<bool(const BackendContext&)>;

  Kernel primitive = [](const BackendContext&) { return false; };
  Kernel extension = [](const BackendContext&) { return false; };
  bool is_full = false;
  std::atomic<std::int64_t> bytes_in_use = 0;
  std::atomic<int> waits = 0;

  void* allocate(std::size_t bytes) override {
    if (is_full) return nullptr;
    bytes_in_use += static_cast<std::int64_t>(bytes);
    return operator new(bytes, std::align_val_t{64});
  }
  void free(void* address, std::size_t bytes) noexcept override {
    bytes_in_use -= static_cast<std::int64_t>(bytes);
    operator delete(address, std::align_val_t{64});
  }
  void upload(const void* host, void* address, std::size_t bytes) override {
    std::memcpy(address, host, bytes);
  }
  void download(const void* address, void* host, std::size_t bytes) override {
    std::memcpy(host, address, bytes);
  }
  bool run_primitive(const BackendContext& context) override { return primitive(context); }
  bool run_extension(const BackendContext& context) override { return extension(context); }
  void synchronize() override { ++waits; }
};

class CustomBackend : public testing::Test {
 protected:
  void TearDown() override {
    unregister_backend(strict);
    unregister_backend(helped);
    EXPECT_EQ(backend->bytes_in_use, 0);
  }

  std::shared_ptr<Scripted> backend = std::make_shared<Scripted>();
  Device strict = register_backend("strict:0", backend);
  Device helped = register_backend("helped", backend, {.by_way_of_cpu = true});
};

TEST_F(CustomBackend, ItsDeviceHasANameThatPrintsAndParses) {
  EXPECT_EQ(strict.kind, Device::Kind::Custom);
  EXPECT_EQ(to_string(strict), "strict:0");
  EXPECT_EQ(parse_device("helped"), helped);
  EXPECT_EQ(device_info(helped).name, "helped");
  EXPECT_EQ(std::ranges::count(devices(), strict), 1);
  EXPECT_NE(to_string(ones({2}).to(strict)).find("device=strict:0"), std::string::npos);
  synchronize(strict);
  synchronize();
  EXPECT_EQ(backend->waits, 3);

  for (const char* name : {"", "cpu", "cuda:1", "1st", "a b", "helped"}) {
    EXPECT_REFUSED(ArgumentError, "register_backend", register_backend(name, backend));
  }
  EXPECT_REFUSED(ArgumentError, "null", register_backend("other", nullptr));
  EXPECT_REFUSED(ArgumentError, "registered for cpu", unregister_backend(cpu()));
  EXPECT_REFUSED(DeviceError, "no backend", zeros({1}, float64, {Device::Kind::Custom, 255}));
}

TEST_F(CustomBackend, ItIsNotTakenForAGpu) {
  EXPECT_REFUSED(DeviceError, "was given strict:0", current_stream(strict));
  EXPECT_REFUSED(DeviceError, "was given strict:0", buffer_cache_statistics(strict));
  EXPECT_REFUSED(DeviceError, "x.to(device)", ones({2}).to(strict) + ones({2}));
}

TEST_F(CustomBackend, TransfersAndViewsNeedNoKernel) {
  const Tensor x = matrix_transpose(counting({3, 2})).to(strict);
  EXPECT_TRUE(holds(flip(x, 1)[1].to(cpu()), int64, {5, 3, 1}));
  EXPECT_TRUE(holds(broadcast_to(x[{0, 1}], {2}).to(helped).to(cpu()), int64, {2, 2}));
  EXPECT_EQ(x.item<std::int64_t>({1, 2}), 5);
  EXPECT_TRUE(exp(zeros({0}, float64, strict)).to_vector<double>().empty());
}

TEST_F(CustomBackend, AMissingPrimitiveIsNamedUnlessItMayRunOnTheCpu) {
  const Tensor x = tensor({1.0, 4.0});
  EXPECT_REFUSED(UnsupportedError, "sqrt: the backend of strict:0", sqrt(x.to(strict)));
  EXPECT_REFUSED(UnsupportedError, "copy: the backend", copy(x.to(strict)));
  const Tensor roots = sqrt(flip(x.to(helped), 0));
  EXPECT_EQ(roots.device(), helped);
  EXPECT_TRUE(holds(roots.to(cpu()), float64, {2, 1}));
  EXPECT_REFUSED(IndexError, "index 2", take(roots, tensor({2}).to(helped)));
}

TEST_F(CustomBackend, PrimitivesComeWithStretchedOperandsAndNamedAttributes) {
  std::vector<std::string> seen;
  backend->primitive = [&](const BackendContext& context) {
    EXPECT_EQ(context.device(), helped);
    seen.push_back(context.name() + to_string(context.attributes()));
    if (context.name() == "add") {
      EXPECT_EQ(context.operand(1).shape(), (Shape{2, 3}));
      EXPECT_EQ(context.operand(1).strides(), (Strides{0, 0}));
    }
    return false;
  };
  const Tensor x = full({2, 3}, 2, float32, helped) + 1;
  take(max(x, -1), tensor({0}).to(helped)[0], 0);
  ASSERT_EQ(seen.size(), 5);
  seen.pop_back();
  EXPECT_EQ(seen, (std::vector<std::string>{"full{value=2.0}", "add{}", "max{axes=[1]}",
                                            R"(check_index{axis=0, extent=2, op="take"})"}));
}

TEST_F(CustomBackend, AKernelMayBeWrittenWithOtherOps) {
  backend->primitive = [](const BackendContext& context) {
    if (context.name() != "negative") return false;
    context.set_result(0, 100 - context.operand_tensor(0));
    return true;
  };
  EXPECT_TRUE(holds((-tensor({1, 2}).to(helped)).to(cpu()), int32, {99, 98}));
}

TEST_F(CustomBackend, ExtensionOpsAreOfferedApartFromPrimitives) {
  const Extension twice(
      {.name = "add",
       .shape = [](const ShapeContext& context) { return ResultSpecs{{context.operand_spec(0)}}; },
       .cpu =
           [](const CpuKernelContext& context) {
             context.set_result(0, context.operand_tensor(0) * 2);
           }});
  const Tensor x = tensor({1.0, 2.0});
  EXPECT_REFUSED(UnsupportedError, "this extension op", twice({x.to(strict)}));
  EXPECT_TRUE(holds(twice({x.to(helped)})[0].to(cpu()), float64, {2, 4}));
  backend->extension = [](const BackendContext& context) {
    std::ranges::fill(context.result<double>(0).span(), 7);
    return true;
  };
  EXPECT_TRUE(holds(twice({x.to(strict)})[0].to(cpu()), float64, {7, 7}));
}

TEST_F(CustomBackend, OneThatThrowsLeavesEveryTensorAsItWas) {
  Tensor x = tensor({1.0, 2.0}).to(helped);
  const Scripted::Kernel lacking = backend->primitive;
  backend->primitive = [](const BackendContext& context) -> bool {
    context.result<double>(0).data()[0] = nan;
    throw std::logic_error("the board is too hot");
  };
  EXPECT_THROW(x += 1, std::logic_error);
  EXPECT_THROW(compute_into(x, [&] { return x * 2; }), std::logic_error);
  backend->primitive = lacking;
  backend->is_full = true;
  EXPECT_REFUSED(MemoryError, "helped: the backend cannot allocate", x += 1);
  backend->is_full = false;
  EXPECT_EQ(backend->bytes_in_use, 16);
  EXPECT_TRUE(holds((x += 1).to(cpu()), float64, {2, 3}));
}

TEST_F(CustomBackend, ItsMemoryCanBeBorrowedAndWrittenAsAnOutput) {
  std::vector<double> memory{1, 2};
  const Tensor x = tensor({10.0, 20.0}).to(helped);
  const Output output(memory.data(), {2}, Strides{1}, helped);
  compute_into(output, [&] { return x * x; }, {2, 3});
  EXPECT_EQ(memory, (std::vector<double>{203, 806}));
  compute_into(output, [&] { return borrow(memory.data(), float64, {2}, {1}, helped) - x; });
  EXPECT_EQ(memory, (std::vector<double>{193, 786}));
  EXPECT_EQ(backend->waits, 1);
  EXPECT_REFUSED(UnsupportedError, "not contiguous",
                 Output(memory.data() + 1, {2}, Strides{-1}, helped));
}

TEST_F(CustomBackend, ThreadsMayUseItAtOnce) {
  const Tensor x = tensor({1, 2}).to(helped);
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (int i = 0; i < 4; ++i) {
    threads.emplace_back([&, i] {
      const Device own = register_backend("own:" + std::to_string(i), backend, {true});
      for (int n = 0; n < 50; ++n) EXPECT_EQ(sum((x * n).to(own)).item<std::int64_t>(), 3 * n);
      unregister_backend(own);
    });
  }
}

TEST(CustomBackendLifetime, ItsTensorsKeepItAlive) {
  auto backend = std::make_shared<Scripted>();
  const std::weak_ptr<Scripted> watcher = backend;
  const Device device = register_backend("passing", std::move(backend), {.by_way_of_cpu = true});
  Tensor x = ones({2}, int64, device);
  unregister_backend(device);
  EXPECT_EQ(std::ranges::count(devices(), device), 0);
  EXPECT_EQ(sum(x + x).item<std::int64_t>(), 4);
  EXPECT_REFUSED(ArgumentError, "already", register_backend("passing", watcher.lock()));
  x = zeros({0}, int64, device);
  EXPECT_FALSE(watcher.expired());
  x = {};
  EXPECT_TRUE(watcher.expired());
  EXPECT_REFUSED(DeviceError, "passing: this device has no backend", ones({2}).to(device));
  EXPECT_REFUSED(DeviceError, "no device", parse_device("passing"));
  EXPECT_EQ(register_backend("passing", std::make_shared<Scripted>()), device);
  unregister_backend(device);
}

}  // namespace
}  // namespace tenfold::op_tests
