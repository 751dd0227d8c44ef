#include "trainer/corpus/calibrate.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "formats/read.hpp"
#include "model/v2/model.hpp"
#include "trainer/files.hpp"

namespace hlorank::v2 {
namespace {

Nets shipped_nets() {
  return dynamic_cast<CompilerModel&>(*read_model(read_file(HLORANK_ROOT "/models/tpu-compiler.hlorank"))).nets;
}

}  // namespace

TEST_CASE("a profile gives each kernel's time for one run, and no wait") {
  Program program = read_program(R"(HloModule m, is_scheduled=true
  ENTRY e {
    x = f32[512,512]{1,0:T(8,128)} parameter(0)
    turned = f32[512,512]{0,1:T(8,128)} copy(x)
    start = (f32[512,512]{0,1:T(8,128)S(1)}, f32[512,512]{0,1:T(8,128)}, u32[]) copy-start(turned)
    done = f32[512,512]{0,1:T(8,128)S(1)} copy-done(start)
    ROOT own = f32[512,512]{0,1:T(8,128)} custom-call(done), custom_call_target="tpu_custom_call"
  })");
  const Chip& chip = chip_named("tpu-v5e");
  CHECK(profiled_kernels(program, chip).empty());
  program.observed.profile = Profile{.timings = {{1, 30, 3}, {3, 20, 1}, {4, 50, 1}}};
  const std::vector<TimedKernel> kernels = profiled_kernels(program, chip);
  REQUIRE(kernels.size() == 1);
  CHECK(kernels[0].time_us == 10);
  CHECK(kernels[0].share == 0.3);
}

TEST_CASE("calibrating learns what no single factor can") {
  std::vector<TimedKernel> kernels = read_timed_kernels(corpus_files(HLORANK_ROOT "/models/data/tpu/valid"));
  // A chip whose copies are slow.
  std::erase_if(kernels, [](const TimedKernel& kernel) { return kernel.kind == static_cast<uint32_t>(Kind::kMap); });
  for (TimedKernel& kernel : kernels) kernel.time_us *= kernel.kind == static_cast<uint32_t>(Kind::kCopy) ? 5 : 1.5;
  Nets nets = shipped_nets();
  const Calibration result = calibrate(nets, kernels, {});
  CHECK(result.learned >= 3 * result.left_out);
  CHECK(result.error_after < result.error_before / 2);
  CHECK(result.error_after < result.error_if_scaled);

  const std::vector<TimedKernel> alike(100, kernels[0]);
  CHECK_THROWS_WITH(calibrate(nets, alike, {}), Catch::Matchers::ContainsSubstring("Give more profiles"));
}

}  // namespace hlorank::v2
