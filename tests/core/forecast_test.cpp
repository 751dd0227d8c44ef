// The second model as it is shipped, on programs whose right answer follows from what they state.

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "features/v2/memory.hpp"
#include "features/v2/padding.hpp"
#include "features/v2/respacing.hpp"
#include "formats/read.hpp"
#include "model/v2/model.hpp"
#include "model/v2/problem.hpp"
#include "reading.hpp"
#include "spaces/configs_file.hpp"
#include "spaces/layouts.hpp"
#include "trainer/files.hpp"

using namespace hlorank;
using Catch::Matchers::ContainsSubstring;

namespace {

const std::string kInner = ", lhs_contracting_dims={1}, rhs_contracting_dims={0}\n";

const v2::Nets& shipped() {
  static const std::unique_ptr<Model> model = read_model(read_file(HLORANK_ROOT "/models/tpu-compiler.hlorank"));
  return dynamic_cast<const v2::CompilerModel&>(*model).nets;
}

struct Asked {
  Program program;
  v2::CompilerProblem problem;

  explicit Asked(const std::string& body, const std::string& header = "", const std::string& before = "")
      : program(read_program("HloModule m" + header + "\n" + before + "ENTRY e {\n" + body + "\n}")),
        problem(shipped(), program, chip_named("tpu-v5e"), {{&layouts_kind(), 0, program.configurable.size()}}) {}

  ConfigSet configs(const std::string& layouts) const {
    return read_configs(R"([{"layouts": )" + layouts + "}]", program).configs;
  }
  v2::Forecast forecast(const std::string& layouts = "{}") {
    const ConfigSet one = configs(layouts);
    return problem.forecast({&one, 0});
  }
  Breakdown breakdown(const std::string& layouts = "{}") {
    const ConfigSet one = configs(layouts);
    return problem.break_down({&one, 0}, 1);
  }
  double time_us(const std::string& layouts = "{}") { return forecast(layouts).time_us(); }
  std::string warnings() const {
    std::string all;
    for (const std::string& warning : problem.warnings()) all += warning;
    return all;
  }
  v2::Value value(const std::string& name) {
    const v2::Forecast made = forecast();
    for (const v2::Value& each : made.copied.flow.values) {
      if (program.module.instructions[problem.instruction_of(each)].name == name) return each;
    }
    throw std::runtime_error("There is no value " + name);
  }
};

std::string matmul(const std::string& x, const std::string& w, const std::string& d) {
  return "x = " + x + " parameter(0)\nw = " + w + " parameter(1)\nd = " + d + " dot(x, w)" + kInner;
}

std::string constrained(const std::string& target, const std::string& shape) {
  return "k = " + shape + " custom-call(d), custom_call_target=\"" + target + "\", operand_layout_constraints={" +
         shape + "}\n";
}

const std::string kAligned = matmul("bf16[4096,1024]", "bf16[1024,1024]", "bf16[4096,1024]");

}  // namespace

TEST_CASE("an argument arrives as the header says, and else with the least padding") {
  const std::string body = matmul("bf16[8,2048]", "bf16[2048,32]", "bf16[8,32]");
  const auto header = [](const std::string& layout) {
    return ", entry_computation_layout={(bf16[8,2048]{1,0}, bf16[2048,32]" + layout + ")->bf16[8,32]{1,0}}";
  };
  CHECK(Asked(body, header("{1,0:T(8,128)(2,1)}")).value("w").layout.lane() == 1);
  CHECK(Asked(body, header("{1,0}")).value("w").layout.lane() == 0);
  CHECK(Asked(body, header("{0,1:T(8,128)(2,1)}")).breakdown().copies.empty());
}

TEST_CASE("a compiled program has the copies and the padding that it states") {
  Asked copy("p = f32[65536,8,2]{0,2,1:T(2,128)} parameter(0)\nROOT c = f32[65536,8,2]{2,1,0:T(8,128)} copy(p)");
  const Breakdown breakdown = copy.breakdown();
  REQUIRE(breakdown.copies.size() == 1);
  CHECK(breakdown.copies[0].bytes == 256 * kMiB);
  REQUIRE(breakdown.padding.size() == 1);
  CHECK(breakdown.padding[0].bytes == 4 * kMiB);

  const std::string tiled = "bf16[2048,2048]{0,1:T(8,128)(2,1)}";
  CHECK(Asked(matmul(tiled, tiled, tiled), ", is_scheduled=true").breakdown().copies.empty());
}

TEST_CASE("a kernel's operand constraint and an existing pin hold") {
  const std::string turned = R"({"d": {"output": [0, 1]}})";
  Asked kernel(kAligned + constrained("tpu_custom_call", "bf16[4096,1024]{1,0}"));
  CHECK(kernel.breakdown().copies.empty());
  CHECK(kernel.breakdown(turned).copies.size() == 1);
  CHECK_THAT(kernel.warnings(), ContainsSubstring("not modelled") && ContainsSubstring("tpu_custom_call"));

  const std::string tail = "ROOT t = bf16[4096,1024] tanh(";
  Asked pinned(kAligned + constrained("LayoutConstraint", "bf16[4096,1024]{0,1}") + tail + "k)");
  Asked free(kAligned + tail + "d)");
  CHECK(pinned.time_us() == free.time_us(turned));
  CHECK(pinned.time_us() != free.time_us());
  CHECK(pinned.time_us(turned) == pinned.time_us());
}

TEST_CASE("a short second-minor dimension takes a small tile") {
  const auto [shape, bytes] = GENERATE(table<std::string, double>(
      {{"f32[2,1024]", 8192}, {"f32[3,1024]", 16384}, {"bf16[2,1024]", 4096}, {"s8[2,1024]", 4096}}));
  CHECK(v2::padded_bytes(Asked("p = " + shape + " parameter(0)").value("p")) == bytes);
}

TEST_CASE("the narrow table that a gather reads is copied and padded") {
  const Breakdown breakdown = Asked(R"(t = f32[65536,32] parameter(0)
i = s32[256,1] parameter(1)
ROOT g = f32[256,32] gather(t, i), offset_dims={1}, collapsed_slice_dims={0}, start_index_map={0}, index_vector_dim=1, slice_sizes={1,32})")
                                  .breakdown();
  CHECK(std::ranges::count(breakdown.padding, 32 * kMiB, &PaddedTensor::padded_bytes) == 1);
}

TEST_CASE("a gather reads single elements, and the short rows of a huge table, where they lie") {
  CHECK(Asked(R"(t = f32[65536,32] parameter(0)
i = s32[256,2] parameter(1)
ROOT g = f32[256] gather(t, i), offset_dims={}, collapsed_slice_dims={0,1}, start_index_map={0,1}, index_vector_dim=1, slice_sizes={1,1})")
            .breakdown()
            .copies.empty());
  const Breakdown huge = Asked(R"(t = f32[4194304,32] parameter(0)
i = s32[256,1] parameter(1)
ROOT g = f32[256,32] gather(t, i), offset_dims={1}, collapsed_slice_dims={0}, start_index_map={0}, index_vector_dim=1, slice_sizes={1,32})")
                             .breakdown();
  CHECK(std::ranges::all_of(huge.copies, [](const Copy& copy) { return copy.bytes < kMiB; }));
}

TEST_CASE("a convolution with one image and one channel has nothing to fill the lanes with") {
  Asked asked(R"(x = f32[1,8,2176,1056,2] parameter(0)
k = f32[3,3,1,2,1] parameter(1)
ROOT c = f32[1,8,2176,1056,1] convolution(x, k), window={size=3x3x1 pad=1_1x1_1x0_0}, dim_labels=b012f_012io->b012f)");
  CHECK(std::ranges::max(asked.breakdown().padding, {}, &PaddedTensor::padded_bytes).padded_bytes == 8976 * kMiB);
}

TEST_CASE("a convolution's batch and channels lie in the lanes and sublanes, however few they are") {
  const auto convolution = [](int batch, int in, int out, int groups) {
    const std::string image = "bf16[" + std::to_string(batch) + ",64,64,";
    return Asked("x = " + image + std::to_string(in) + "] parameter(0)\nk = bf16[3,3," + std::to_string(in / groups) +
                 "," + std::to_string(out) + "] parameter(1)\nc = " + image + std::to_string(out) +
                 "] convolution(x, k), window={size=3x3 pad=1_1x1_1}, dim_labels=b01f_01io->b01f, " +
                 "feature_group_count=" + std::to_string(groups));
  };
  const auto product_of = [](const v2::Forecast& forecast) {
    return *std::ranges::find(forecast.copied.flow.values, v2::Kind::kProduct, &v2::Value::kind);
  };
  const auto lanes_of = [](const v2::Value& value) { return value.size_of(value.layout.lane()); };
  CHECK(lanes_of(convolution(32, 512, 512, 32).value("c")) == 32);
  CHECK(lanes_of(convolution(32, 512, 512, 8).value("c")) == 512);
  CHECK(convolution(32, 16, 1, 1).value("c").layout.has_units());

  // A pin keeps the compiler from filling the batch.
  const v2::Value lone = product_of(convolution(1, 16, 16, 1).forecast(R"({"c": {"output": [2, 1, 3, 0]}})"));
  CHECK(lanes_of(lone) == 16);
  CHECK(lone.layout.unit_sublane);
}

TEST_CASE("a kernel has one product, and no product is computed twice") {
  const std::string shape = " = bf16[4096,1024] ";
  const Program program =
      read_program("HloModule m\nENTRY e {\n" + kAligned + "v = bf16[1024,1024] parameter(2)\nu" + shape + "dot(x, v)" +
                   kInner + "a" + shape + "add(d, u)\nb" + shape + "multiply(d, u)\nROOT r = (bf16[4096,1024], " +
                   "bf16[4096,1024]) tuple(a, b)\n}");
  const v2::Nets rules;
  v2::Flow flow = v2::Forecaster(rules, chip_named("tpu-v5e")).with_layouts(v2::lower(program.module), {}).copied.flow;
  const std::vector<float> store_nothing(flow.size() * v2::kFusionOutputs, -20);
  int products = 0;
  for (const v2::Fused& kernel : v2::fuse(flow, store_nothing)) {
    const auto own =
        std::ranges::count_if(kernel.members, [&](int index) { return flow[index].is(v2::Kind::kProduct); });
    CHECK(own <= 1);
    products += static_cast<int>(own);
  }
  CHECK(products == 2);
}

TEST_CASE("a loop may carry the start of an asynchronous operation into its next trip") {
  const std::string shape = "bf16[1024,1024]";
  const std::string start = "((" + shape + "), " + shape + ", s32[])";
  const std::string state = "(" + start + ", " + shape + ")";
  const auto launch = [&](const std::string& name, const std::string& operand) {
    return name + " = " + start + " async-start(" + operand + "), calls=work\n";
  };
  const std::string before =
      "work {\np = " + shape + " parameter(0)\nROOT n = " + shape + " negate(p)\n}\n" +  //
      "test {\nq = " + state + " parameter(0)\nROOT go = pred[] constant(true)\n}\n" +   //
      "trip {\ns = " + state + " parameter(0)\nopen = " + start + " get-tuple-element(s), index=0\n" + "w = " + shape +
      " get-tuple-element(s), index=1\ndone = " + shape + " async-done(open)\n" +  //
      "d = " + shape + " dot(done, w)" + kInner + launch("next", "d") + "ROOT t = " + state + " tuple(next, w)\n}\n";
  Asked asked("x = " + shape + " parameter(0)\ny = " + shape + " parameter(1)\n" + launch("first", "x") +
                  "both = " + state + " tuple(first, y)\nROOT l = " + state +
                  R"( while(both), condition=test, body=trip, backend_config={"known_trip_count":{"n":"10"}})",
              "", before);
  const v2::Flow flow = asked.forecast().copied.flow;
  const auto product = std::ranges::find(flow.values, v2::Kind::kProduct, &v2::Value::kind) - flow.values.begin();
  int source = flow.operands(static_cast<int>(product))[0].source;
  while (flow[source].is(v2::Kind::kCopy)) source = flow.operands(source)[0].source;
  REQUIRE(flow[source].is(v2::Kind::kCarry));
  for (const v2::Edge& edge : flow.operands(source)) CHECK(flow[edge.source].opcode == Opcode::kNegate);
}

TEST_CASE("a transpose folds into the dot that reads it") {
  const std::string operands = "x = bf16[64,1024] parameter(0)\nw = bf16[32768,1024] parameter(1)\n";
  Asked written(operands + "t = bf16[1024,32768] transpose(w), dimensions={1,0}\nd = bf16[64,32768] dot(x, t)" +
                kInner);
  Asked folded(operands + "d = bf16[64,32768] dot(x, w), lhs_contracting_dims={1}, rhs_contracting_dims={1}");
  CHECK(written.time_us() == folded.time_us());
}

TEST_CASE("pins that repeat the default, or each other, cost the same") {
  Asked aligned(kAligned);
  CHECK(aligned.time_us(R"({"d": {"output": [1, 0], "operands": [[1, 0], [1, 0]]}})") == aligned.time_us());
  Asked batched(
      "x = f32[16,24,40,256] parameter(0)\nw = f32[256,128] parameter(1)\n"
      "d = f32[16,24,40,128] dot(x, w), lhs_contracting_dims={3}, rhs_contracting_dims={0}");
  CHECK(batched.time_us(R"({"d": {"output": [3, 0]}})") == batched.time_us(R"({"d": {"output": [3, 0, 2, 1]}})"));
  CHECK(batched.time_us(R"({"d": {"output": [3, 0]}})") != batched.time_us());
}

TEST_CASE("empty arrays cost nothing, and unknown sizes get a warning") {
  CHECK(Asked(matmul("f32[0,0]", "f32[0,0]", "f32[0,0]")).time_us(R"({"d": {"output": [0, 1]}})") == 0);
  CHECK_THAT(Asked(matmul("f32[?,128]", "f32[128,?]", "f32[?,?]")).warnings(), ContainsSubstring("x is unknown"));
}

TEST_CASE("taps on padding are no work, and a ragged dot is") {
  Asked padded(
      "x = bf16[2,512,256,1] parameter(0)\nw = bf16[8,32,256,1] parameter(1)\n"
      "c = bf16[2,512,8,32] convolution(x, w), window={size=1x8 pad=0_0x7_7 rhs_reversal=0x1}, "
      "dim_labels=0bf1_1oi0->0b1f");
  CHECK(padded.value("c").work == 2.0 * 512 * 256 * 256);
  Asked ragged(
      "a = bf16[2048,512] parameter(0)\nb = bf16[4,512,256] parameter(1)\ng = s32[4] parameter(2)\n"
      "r = bf16[2048,256] ragged-dot(a, b, g), lhs_contracting_dims={1}, rhs_contracting_dims={1}, "
      "lhs_ragged_dims={0}, rhs_group_dims={0}");
  CHECK(ragged.value("r").work == 2048.0 * 512 * 256);
  CHECK(ragged.time_us() > 0);
}

TEST_CASE("an asynchronous collective costs what a plain one does") {
  const std::string shape = "bf16[4096,1024]";
  const std::string attributes = ", dimensions={0}, replica_groups={{0}}\n";
  const std::string tail = "ROOT b = " + shape + " dot(m, w)" + kInner;
  Asked plain(kAligned + "m = " + shape + " all-gather(d)" + attributes + tail);
  Asked split(kAligned + "s = (" + shape + ", " + shape + ") all-gather-start(d)" + attributes + "m = " + shape +
              " all-gather-done(s)\n" + tail);
  const std::string layouts = GENERATE("{}", R"({"d": {"output": [0, 1]}, "b": {"operands": [[1, 0]]}})");
  CHECK(split.time_us(layouts) == plain.time_us(layouts));
}

TEST_CASE("every run of a nested call counts") {
  const auto [depth, calls] = GENERATE(table<int, int>({{3, 2}, {20, 2}, {60, 1}}));
  const std::string square = " = f32[128,128] ";
  std::string before = "f0 {\nx0" + square + "parameter(0)\nROOT d" + square + "dot(x0, x0)" + kInner + "}\n";
  for (int level = 1; level <= depth; ++level) {
    const std::string own = std::to_string(level);
    const std::string callee = "), to_apply=f" + std::to_string(level - 1) + "\n";
    before += "f" + own + " {\nx" + own + square + "parameter(0)\na" + own + square + "call(x" + own + callee;
    before += (calls == 2 ? "b" + own + square + "call(a" + own + callee : "") + "}\n";
  }
  Asked asked("p" + square + "parameter(0)\nr" + square + "call(p), to_apply=f" + std::to_string(depth), "", before);
  double runs = 0;
  const v2::Forecast forecast = asked.forecast();
  for (const v2::Value& value : forecast.copied.flow.values) runs += value.is(v2::Kind::kProduct) ? value.runs : 0;
  CHECK(runs == std::pow(calls, depth));
  CHECK(asked.time_us(R"({"d": {"output": [0, 1]}})") != asked.time_us());
}

TEST_CASE("figures are for one device") {
  const auto arguments = [](const std::string& sharding) {
    const v2::Forecast forecast =
        Asked("x = bf16[4096,1024] parameter(0)" + sharding + "\nt = bf16[4096,1024] tanh(x)", ", num_partitions=4")
            .forecast();
    return v2::memory_of(forecast.copied.flow, forecast.kernels).arguments;
  };
  CHECK(arguments(", sharding={replicated}") == 8 * kMiB);
  CHECK(arguments(", sharding={devices=[4,1]<=[4]}") == 2 * kMiB);
}

TEST_CASE("a program far from the corpus gets a warning") {
  CHECK(Asked(kAligned).warnings().empty());
  const std::string huge = "f32[1048576,1048576]";
  CHECK_THAT(Asked(matmul(huge, huge, huge)).warnings(), ContainsSubstring("unlike any that the model learned from"));
}

TEST_CASE("a one-hot table is listed with its padding, though it is never stored") {
  Asked asked(
      R"(y = s32[1048576] parameter(0)
z = f32[1048576,10] parameter(1)
labels = s32[1048576,10] broadcast(y), dimensions={0}
classes = s32[1048576,10] iota(), iota_dimension=1
hot = pred[1048576,10] compare(labels, classes), direction=EQ
ROOT kept = f32[1048576,10] select(hot, z, z))",
      ", entry_computation_layout={(s32[1048576]{0}, f32[1048576,10]{1,0:T(8,128)})->f32[1048576,10]{1,0:T(8,128)}}");
  const std::vector<PaddedTensor> padding = asked.breakdown().padding;
  const auto one_hot = std::ranges::find(padding, "s32", [](const PaddedTensor& one) { return one.shape.type; });
  REQUIRE(one_hot != padding.end());
  CHECK(one_hot->padded_bytes == 512 * kMiB);
}

TEST_CASE("no pin on a reshape that only adds a dimension of size 1 gains") {
  Asked asked(R"(a = f32[1048576,2] parameter(0)
r = f32[1048576,2,1] reshape(a)
n = f32[1048576,2,1] tanh(r)
ROOT s = f32[2097152] reshape(n))");
  const std::string order = GENERATE("[0,1,2]", "[0,2,1]", "[1,0,2]", "[1,2,0]", "[2,0,1]", "[2,1,0]");
  CHECK(asked.time_us(R"({"r": {"output": )" + order + "}}") > asked.time_us() * (1 - *shipped().experience.error));
}

TEST_CASE("a short batch is filled from the image, unless a pin follows") {
  Asked asked(R"(x = bf16[2,64,64,128] parameter(0)
k = bf16[3,3,128,128] parameter(1)
c = bf16[2,64,64,128] convolution(x, k), window={size=3x3 pad=1_1x1_1}, dim_labels=b01f_01io->b01f
ROOT t = bf16[2,64,64,128] tanh(c))");
  CHECK(asked.value("t").sizes[0] == 16);
  CHECK(v2::as_written(asked.value("t")).sizes[0] == 2);
  const v2::Forecast pinned = asked.forecast(R"({"c": {"output": [3, 2, 1, 0]}})");
  CHECK(std::ranges::none_of(pinned.copied.flow.values, &v2::Value::is_respaced));
}

TEST_CASE("a sum over groups of channels needs no reshape") {
  Asked asked(R"(x = f32[8,64,64,128] parameter(0)
groups = f32[8,64,64,32,4] reshape(x)
squares = f32[8,64,64,32,4] multiply(groups, groups)
zero = f32[] constant(0)
ROOT sums = f32[8,32] reduce(squares, zero), dimensions={1,2,4}, to_apply=add)",
              "", "add {\na = f32[] parameter(0)\nb = f32[] parameter(1)\nROOT c = f32[] add(a, b)\n}\n");
  CHECK_THROWS(asked.value("groups"));
  CHECK(asked.value("squares").rank == 4);
}

TEST_CASE("a model file that promises more weights than it has is refused before they are set up") {
  v2::CompilerModel model;
  model.nets = shipped();
  model.nets.kernels->size = {.width = 512, .rounds = 8, .layers = 8, .members = 16};
  CHECK_THROWS_WITH(read_model(write_model(model)), ContainsSubstring("wrong number of weights"));
}
