#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <string>

#include "compiled/labels.hpp"
#include "ir/parser.hpp"
#include "ir/storage.hpp"
#include "reading.hpp"

using namespace hlorank;
using Catch::Approx;

namespace {

const Chip& v5e() { return chip_named("tpu-v5e"); }

Module entry(const std::string& body, const std::string& before = "", const std::string& header = "") {
  return parse_module("HloModule m" + header + "\n" + before + "\nENTRY e {\n" + body + "\n}");
}

double bytes_of(const std::string& shape) {
  return padded_bytes(entry("p = " + shape + " parameter(0)").instructions[0].shape);
}

std::string cycles(int count) {
  return R"(, backend_config={"window_config":{"output_window_bounds":["8","2"],"estimated_cycles":")" +
         std::to_string(count) + "\"}}\n";
}

double time_of(const Module& module) { return timeline_of(module, v5e()).time_us(); }

Work last_work(const Module& module) { return work_of(module, module.computations[module.entry].root); }

}  // namespace

TEST_CASE("padded sizes follow the stated tiles") {
  CHECK(bytes_of("f32[3,5]{1,0}") == 60);
  CHECK(bytes_of("f32[3,5]{1,0:T(8,128)}") == 8 * 128 * 4);
  CHECK(bytes_of("bf16[1000,3]{0,1:T(4,128)(2,1)S(1)}") == 4 * 1024 * 2);
  CHECK(bytes_of("bf16[64]{0:T(256)(128)(2,1)}") == 512);
  CHECK(bytes_of("f32[]{:T(128)}") == 512);
  CHECK(bytes_of("s4[64,128]{1,0:T(8,128)(8,1)E(4)}") == 64 * 64);
  CHECK(bytes_of("pred[8,128]{1,0:T(8,128)E(32)}") == 4096);
  CHECK(bytes_of("(f32[2]{0}, (s8[3]{0}, token[]))") == 11);
}

TEST_CASE("estimates count once for each trip of their loops") {
  const std::string loop = R"(
body {
  s = (s32[], f32[64]) parameter(0)
  i = s32[] get-tuple-element(s), index=0
  one = s32[] constant(1)
  j = s32[] add(i, one)
  x = f32[64] get-tuple-element(s), index=1
  y = f32[64] negate(x))" + cycles(3000) +
                           R"(
  ROOT t = (s32[], f32[64]) tuple(j, y)
}
test {
  s = (s32[], f32[64]) parameter(0)
  i = s32[] get-tuple-element(s), index=0
  n = s32[] constant(7)
  ROOT more = pred[] compare(i, n), direction=LT
})";
  const auto program = [&](const std::string& start) {
    return entry("x = f32[64] parameter(0)\nz = s32[] " + start + "\ny = f32[64] tanh(x)" + cycles(1500) +
                     "t = (s32[], f32[64]) tuple(z, y)\nw = (s32[], f32[64]) while(t), condition=test, body=body",
                 loop);
  };
  const Timeline counted = timeline_of(program("constant(0)"), v5e());
  CHECK(counted.time_us() == Approx(1 + (7 * 2)));
  CHECK(counted.warnings.empty());
  CHECK(counted.kernels[0].window.output_bounds == Dims{8, 2});
  const Timeline unknown = timeline_of(program("parameter(1)"), v5e());
  CHECK(unknown.time_us() == Approx(1 + 2));
  CHECK(unknown.warnings.size() == 1);
}

TEST_CASE("what has no estimate costs at least its bytes or its arithmetic") {
  const std::string x = "x = bf16[4096,4096]{1,0:T(8,128)(2,1)} parameter(0)\n";
  const double traffic_us = 64 * kMiB / 820e3;
  CHECK(time_of(entry(x + "y = bf16[4096,32,128]{2,1,0:T(8,128)(2,1)} reshape(x)")) > traffic_us);
  CHECK(time_of(entry(x + "y = bf16[4096,2048,2]{2,1,0:T(8,128)(2,1)} reshape(x)")) > 32 * traffic_us);
  CHECK(time_of(entry(x + "y = bf16[4096,4096,1]{1,0,2:T(8,128)(2,1)} bitcast(x)")) == 0);
  const std::string dot = "y = bf16[4096,4096] dot(x, x), lhs_contracting_dims={1}, rhs_contracting_dims={0}";
  CHECK(time_of(entry(x + dot + cycles(0))) > 2.0 * 4096 * 4096 * 4096 / 197e6);
  const Timeline custom =
      timeline_of(entry(x + R"(y = bf16[4096,4096] custom-call(x), custom_call_target="mine")"), v5e());
  CHECK(custom.time_us() > traffic_us);
  CHECK(custom.warnings.at(0).find("mine") != std::string::npos);
}

TEST_CASE("a prefetch is hidden only by time in which the memory is idle") {
  const auto prefetching = [](const std::string& space, int count) {
    return time_of(entry("w = s8[8200000]{0} parameter(0)\nx = s8[4100000]{0" + space + "} parameter(1)\n" +
                         "start = (s8[8200000]{0:S(1)}, s8[8200000]{0}, u32[]) copy-start(w)\n" + "y = s8[4100000]{0" +
                         space + "} negate(x)" + cycles(count) + "done = s8[8200000]{0:S(1)} copy-done(start)"));
  };
  CHECK(prefetching(":S(1)", 6000) == Approx(10));   // 4 us of the 10 are hidden.
  CHECK(prefetching(":S(1)", 30000) == Approx(20));  // All of it.
  CHECK(prefetching("", 15000) == Approx(20));       // None: the kernel keeps the memory busy.
}

TEST_CASE("a weight that is fetched for the next run counts once") {
  const std::string fetch =
      " = (s8[8200000]{0:S(1)}, s8[8200000]{0}, u32[]) copy-start(w), cross_program_prefetch_index=0\n";
  const std::string once = "w = s8[8200000]{0} parameter(0)\na" + fetch + "b = s8[8200000]{0:S(1)} copy-done(a)\n";
  CHECK(time_of(entry(once)) == Approx(10));
  CHECK(time_of(entry(once + "c" + fetch + "d = s8[8200000]{0:S(1)} copy-done(c)")) == Approx(10));
}

TEST_CASE("a collective sends its share of the group's data") {
  const auto sent = [](const std::string& groups) {
    return last_work(
               entry("x = s8[1000] parameter(0)\ny = s8[4000] all-gather(x), dimensions={0}, replica_groups=" + groups,
                     "", ", num_partitions=8"))
        .sent_bytes;
  };
  CHECK(sent("{{0,1,2,3},{4,5,6,7}}") == 3000);
  CHECK(sent("[2,4]<=[8]") == 3000);
  CHECK(sent("mesh['axis_0'=2,'axis_1'=4] {'axis_1'}") == 3000);
  CHECK(sent("{}") == 7000);
}

TEST_CASE("a fusion moves only what it slices and updates") {
  const Work work = last_work(entry(R"(
  big = s8[100,1000] parameter(0)
  i = s32[] parameter(1)
  ROOT y = s8[100,1000] fusion(big, i), kind=kLoop, calls=f)",
                                    R"(f {
  big = s8[100,1000] parameter(0)
  i = s32[] parameter(1)
  row = s8[1,1000] dynamic-slice(big, i, i), dynamic_slice_sizes={1,1000}
  twice = s8[1,1000] add(row, row)
  ROOT y = s8[100,1000] dynamic-update-slice(big, twice, i, i)
})"));
  CHECK(work.main_bytes == 2004);
}

TEST_CASE("taps on padding and between dilated elements are no work") {
  const auto work = [](const std::string& input, const std::string& kernel, const std::string& output,
                       const std::string& window) {
    return last_work(entry("x = f32[" + input + "] parameter(0)\nw = f32[" + kernel + "] parameter(1)\ny = f32[" +
                           output + "] convolution(x, w), dim_labels=b0f_0io->b0f, window={" + window + "}"))
        .multiply_adds;
  };
  CHECK(work("2,10,3", "3,3,5", "2,10,5", "size=3 pad=1_1") == 2 * 3 * 5 * 28);
  CHECK(work("2,1,3", "16,3,5", "2,16,5", "size=16 pad=15_15") == 2 * 3 * 5 * 16);          // A product for each head.
  CHECK(work("2,8,3", "8,3,5", "2,8,5", "size=8 stride=7 lhs_dilate=8") == 2 * 3 * 5 * 8);  // A batch of products.
}

TEST_CASE("labels name the program's instructions, in their own dimensions") {
  const Module program = entry(R"(
  x = f32[16,300] parameter(0)
  e = f32[16,300] exponential(x)
  ROOT called = f32[16,300] call(e), to_apply=g)",
                               "g {\n a = f32[16,300] parameter(0)\n ROOT n = f32[16,300] negate(a)\n}");
  const Module optimised = entry(R"(
  p = f32[16,300]{1,0:T(8,128)} parameter(0), metadata={op_name="x"}
  c = f32[16,300]{0,1:T(8,128)} copy(p), metadata={op_name="e.operand0"}
  k = f32[300,1,16]{2,0,1:T(8,128)} fusion(c), kind=kLoop, calls=f
  ROOT stray = f32[8]{0} iota(), iota_dimension=0)",
                                 R"(f {
  p = f32[16,300]{0,1:T(8,128)} parameter(0)
  e = f32[16,300]{0,1:T(8,128)} exponential(p), metadata={op_name="e"}
  n = f32[16,300]{0,1:T(8,128)} negate(e), metadata={op_name="called/n"}
  ROOT b = f32[300,1,16]{2,0,1:T(8,128)} bitcast(n)
})");
  const Labels labels = labels_of(program, optimised, timeline_of(optimised, v5e()));
  const auto describe = [&](const ValueLabel& value) {
    std::string text = value.origin ? value.origin->calls + program.instructions[value.origin->instruction].name : "?";
    for (const int64_t dimension : value.minor_to_major.value_or(Dims())) text += " " + std::to_string(dimension);
    return text + (value.stored ? "" : " fused");
  };
  std::vector<std::string> values;
  values.reserve(labels.values.size());
  for (const ValueLabel& value : labels.values) values.push_back(describe(value));
  CHECK(values == std::vector<std::string>{"x 1 0", "called/n 0 1", "e 0 1 fused", "?"});
  REQUIRE(labels.copies.size() == 1);
  CHECK(describe(labels.copies[0].from) + ", " + describe(labels.copies[0].to) == "x 1 0, x 0 1");
  REQUIRE(labels.kernels.size() == 3);
  CHECK(labels.kernels[1].size() == 2);
  CHECK(labels.kernels[2].empty());
}
