// The shipped CPU model's copies and kernels. Each is one that XLA:CPU makes.

#include <algorithm>
#include <bit>
#include <catch2/catch_test_macros.hpp>
#include <set>

#include "base/hash.hpp"
#include "features/v3/tiling.hpp"
#include "formats/read.hpp"
#include "ir/parser.hpp"
#include "model/v3/model.hpp"
#include "reading.hpp"
#include "sample_programs.hpp"
#include "spaces/configs_file.hpp"
#include "trainer/files.hpp"

using namespace hlorank;

namespace {

const std::string kContraction = ", lhs_contracting_dims={1}, rhs_contracting_dims={0}\n";

struct Answer {
  std::vector<Copy> copies;
  double log_cost = 0;
};

Answer answer_of(const std::string& text, const std::string& layouts = "{}",
                 const std::string& file = "/models/cpu-compiler.hlorank") {
  const std::unique_ptr<Model> model = read_model(read_file(HLORANK_ROOT + file));
  const Program program = read_program(text);
  const ConfigSet configs = read_configs(R"([{"layouts": )" + layouts + "}]", program).configs;
  const std::unique_ptr<Problem> problem = model->open(program, model->own_target(), configs.sections(), {});
  return {problem->break_down({&configs, 0}, 1).copies, problem->log_cost({&configs, 0})};
}

std::string weighed(const std::string& weight, const std::string& result = "{1,0}") {
  return "HloModule m, entry_computation_layout={(f32[64,512]{1,0}, f32[512,512]" + weight + ")->f32[64,512]" + result +
         "}\nENTRY e {\nx = f32[64,512]{1,0} parameter(0)\nw = f32[512,512]{1,0} parameter(1)\n"
         "ROOT d = f32[64,512]{1,0} dot(x, w)" +
         kContraction + "}";
}

// Forty layers, whose weights are `stacked`. Each trip hands on `next`.
std::string scan(const std::string& stacked, const std::string& next = "tanh(d)") {
  const std::string state = "(s32[], f32[256,256], f32[40,256,256])";
  return "HloModule m\nbody {\ns = " + state + R"( parameter(0)
    i = s32[] get-tuple-element(s), index=0
    h = f32[256,256] get-tuple-element(s), index=1
    all = f32[40,256,256] get-tuple-element(s), index=2
    zero = s32[] constant(0)
    one = s32[] constant(1)
    slice = f32[1,256,256] dynamic-slice(all, i, zero, zero), dynamic_slice_sizes={1,256,256}
    layer = f32[256,256] reshape(slice)
    d = f32[256,256] dot(h, layer))" +
         kContraction + "t = f32[256,256] sine(d)\nnext = f32[256,256] " + next +
         "\nj = s32[] add(i, one)\nROOT out = " + state + " tuple(j, next, all)\n}\ncondition {\nc = " + state +
         R"( parameter(0)
    k = s32[] get-tuple-element(c), index=0
    n = s32[] constant(40)
    ROOT more = pred[] compare(k, n), direction=LT
  }
  ENTRY e {
    x = f32[256,256] parameter(0)
    w = f32[256,40,256] parameter(1)
    v = f32[40,256,256] parameter(2)
    first = s32[] constant(0)
    stacked = f32[40,256,256] )" +
         stacked + "\nstart = " + state + " tuple(first, x, stacked)\nloop = " + state +
         " while(start), condition=condition, body=body\nROOT y = f32[256,256] get-tuple-element(loop), index=1\n}";
}

const std::string kTurned = "transpose(w), dimensions={1,0,2}";

v3::Schedule schedule_for(const std::string& body, const v2::Choices& choices = {}) {
  const std::string sum = "add {\na = f32[] parameter(0)\nb = f32[] parameter(1)\nROOT c = f32[] add(a, b)\n}\n";
  return v3::schedule_of(v2::lower_for_cpu(parse_module("HloModule m\n" + sum + "ENTRY e {\n" + body + "\n}")),
                         choices);
}

constexpr int kFirstInEntry = 3;

const std::string kNarrowed = R"(x = f32[256,64] parameter(0)
  y = bf16[256,64] parameter(1)
  zero = f32[] constant(0)
  s = f32[256] reduce(x, zero), dimensions={1}, to_apply=add
  n = bf16[256] convert(s)
  b = bf16[256,64] broadcast(n), dimensions={0}
  q = bf16[256,64] divide(y, b)
)";

// What the sample program lacks.
const std::string kMixed = kNarrowed + R"(image = bf16[1,16,16,64] reshape(q)
  w = bf16[3,3,64,8] parameter(2)
  c = bf16[1,14,14,8] convolution(image, w), window={size=3x3}, dim_labels=b01f_01io->b01f
  row = bf16[1,1568] reshape(c)
  rows = bf16[1,3136] concatenate(row, row), dimensions={1}
  v = bf16[3136,10] parameter(3)
  ROOT d = bf16[1,10] dot(rows, v))" +
                           kContraction;

}  // namespace

TEST_CASE("an argument arrives as the header says") {
  const Answer plain = answer_of(weighed("{1,0}"));
  const Answer turned = answer_of(weighed("{0,1}"));
  CHECK(plain.copies.empty());
  REQUIRE(turned.copies.size() == 1);
  CHECK(turned.copies[0].bytes == kMiB);
  CHECK(turned.copies[0].from_layout == layout_of({0, 1}));
  CHECK(turned.log_cost > plain.log_cost);
  // A pin in its own order only moves that copy behind the pin.
  CHECK(answer_of(weighed("{0,1}"), R"({"d": {"operands": [null, [0, 1]]}})").copies.size() == 1);
}

TEST_CASE("an element of a tuple does too, whatever reads it") {
  const Answer answer =
      answer_of(R"(HloModule m, entry_computation_layout={((f32[512,512]{0,1}, f32[8]{0}))->f32[262144]{0}}
  ENTRY e {
    both = (f32[512,512], f32[8]) parameter(0)
    w = f32[512,512] get-tuple-element(both), index=0
    sunk = f32[512,512] custom-call(w), custom_call_target="sink"
    ROOT flat = f32[262144] reshape(sunk)
  })");
  REQUIRE(answer.copies.size() == 1);
  CHECK(answer.copies[0].bytes == kMiB);
}

TEST_CASE("a result leaves as the header says, unless that is only how JAX prints a transpose") {
  const Answer stated = answer_of(weighed("{1,0}", "{0,1}"));
  REQUIRE(stated.copies.size() == 1);
  CHECK(stated.copies[0].to_layout == layout_of({0, 1}));

  const Answer printed = answer_of(R"(HloModule m, entry_computation_layout={(f32[512]{0})->f32[32,16]{0,1}}
  ENTRY e {
    x = f32[512] parameter(0)
    matrix = f32[16,32]{1,0} reshape(x)
    ROOT t = f32[32,16]{0,1} transpose(matrix), dimensions={1,0}
  })");
  REQUIRE(printed.copies.size() == 1);
  CHECK(printed.copies[0].to_layout == layout_of({1, 0}));
}

TEST_CASE("a loop carries its values in row-major order") {
  CHECK(answer_of(scan("negate(v)")).copies.empty());

  const Answer before = answer_of(scan(kTurned));
  REQUIRE(before.copies.size() == 1);
  CHECK(before.copies[0].bytes == 10 * kMiB);
  CHECK(before.copies[0].executions == 1);

  const Answer inside = answer_of(scan("negate(v)", "transpose(t), dimensions={1,0}"));
  REQUIRE(inside.copies.size() == 1);
  CHECK(inside.copies[0].bytes == kMiB / 4);
  CHECK(inside.copies[0].executions == 40);
}

TEST_CASE("a model of feature version 1 sees no border") {
  const std::string released = "/tests/compat/fixtures/models/cpu-layout.hlorank";
  CHECK(answer_of(weighed("{0,1}"), "{}", released).log_cost == answer_of(weighed("{1,0}"), "{}", released).log_cost);
  CHECK(answer_of(scan(kTurned), "{}", released).copies.empty());
}

// If this fails, the shipped model must be trained again, and once the version is released it needs a new number.
TEST_CASE("feature version 3 has the hash that it states") {
  const Program program = read_program(testing::kBlocks);
  const v2::Lowered lowered = v2::lower_for_cpu(program.module);
  uint64_t hash = 0;
  std::vector<v3::Schedule> schedules = {schedule_for(kMixed)};
  for (const int instruction : program.configurable) {
    schedules.push_back(v3::schedule_of(lowered, {.pins = {{instruction, 0, {0, 1}}}}));
  }
  for (const v3::Schedule& schedule : schedules) {
    const v3::KernelQuestion question = v3::kernel_question(schedule);
    CHECK(question.graph.columns() == v3::kKernelFeatures);
    for (const float feature : question.graph.features) hash = hash_with(hash, std::bit_cast<uint32_t>(feature));
    for (const v3::Terms& terms : question.terms) {
      for (const float term : terms) hash = hash_with(hash, std::bit_cast<uint32_t>(term));
    }
  }
  CHECK(hash == v3::kVersion.hash);
}

TEST_CASE("a predicted kernel has the features of the real one") {
  const v3::Schedule predicted = schedule_for(R"(x = f32[48,12,24] parameter(0)
    w = f32[48,8] parameter(1)
    ROOT d = f32[12,24,8] dot(x, w), lhs_contracting_dims={0}, rhs_contracting_dims={0})");
  const v3::Schedule real = v3::stated_schedule(parse_module(R"(HloModule k
    fused {
      p = f32[48,12,24]{2,1,0} parameter(0)
      t = f32[12,24,48]{1,0,2} transpose(p), dimensions={1,2,0}
      c = f32[12,24,48]{2,1,0} copy(t)
      ROOT b = f32[288,48]{1,0} bitcast(c)
    }
    ENTRY e {
      x = f32[48,12,24]{2,1,0} parameter(0)
      ROOT k = f32[288,48]{1,0} fusion(x), kind=kLoop, calls=fused
    })"));
  REQUIRE(predicted.kernels.size() == 2);
  std::vector<float> features = v3::kernel_question(predicted).graph.features;
  features.resize(v3::kKernelFeatures);
  CHECK(features == v3::kernel_question(real).graph.features);
}

TEST_CASE("a library reads a matrix either way round, but not a pinned one") {
  const std::string body = R"(x = f32[64,128] parameter(0)
    w = f32[32,128] parameter(1)
    t = f32[128,32] transpose(w), dimensions={1,0}
    ROOT d = f32[64,32] dot(x, t))" +
                           kContraction;
  CHECK(schedule_for(body).kernels.size() == 1);
  CHECK(schedule_for(body, {.pins = {{kFirstInEntry + 3, 0, {1, 0}}}}).kernels.size() == 1);
  CHECK(schedule_for(body, {.pins = {{kFirstInEntry + 3, 0, {0, 1}}}}).kernels.size() == 3);
}

TEST_CASE("a pin that moves only a dimension of size 1 is copied to and from, with no tile") {
  const v3::Schedule schedule = schedule_for(R"(x = f32[1,64,128] parameter(0)
    w = f32[128,32] parameter(1)
    ROOT d = f32[1,64,32] dot(x, w), lhs_contracting_dims={2}, rhs_contracting_dims={0})",
                                             {.pins = {{kFirstInEntry + 2, 0, {0, 2, 1}}}});
  REQUIRE(schedule.kernels.size() == 3);
  const v3::LoopNest& nest = schedule.nests[0];
  REQUIRE(v3::is_tiled(nest));
  CHECK(v3::tiling_of(schedule.flow, schedule.flow[schedule.kernels[0].outputs[0]], nest, nest.reads[0]).written.size ==
        1);
}

TEST_CASE("a large sum takes its elementwise neighbours into the library, and costly work is done once") {
  const auto normalised = [](const std::string& rows) {
    const std::string shape = " = f32[" + rows + ",64] ";
    return schedule_for("x" + shape + "parameter(0)\ne" + shape + "exponential(x)\nzero = f32[] constant(0)\ns = f32[" +
                        rows + "] reduce(e, zero), dimensions={1}, to_apply=add\nb" + shape +
                        "broadcast(s), dimensions={0}\nROOT y" + shape + "divide(e, b)");
  };
  CHECK(normalised("256").kernels.size() == 1);
  CHECK(normalised("4").kernels.size() == 3);
}

TEST_CASE("the library widens what it sums, but does not select it") {
  const auto loops_before_sum = [](const std::string& type, const std::string& work) {
    const std::string shape = " = " + type + "[256,64] ";
    const v3::Schedule schedule = schedule_for(
        "x" + shape + "parameter(0)\ny" + shape + "parameter(1)\np = pred[256,64] parameter(2)\ne" + shape + work +
        "\nwide = f32[256,64] convert(e)\nzero = f32[] constant(0)\n"
        "s = f32[256] reduce(wide, zero), dimensions={1}, to_apply=add\nROOT r = f32[256] negate(s)");
    return std::ranges::count_if(schedule.nests, [](const v3::LoopNest& nest) { return nest.elements == 256 * 64; });
  };
  CHECK(loops_before_sum("f32", "multiply(x, y)") == 0);
  CHECK(loops_before_sum("f32", "select(p, x, y)") == 1);
  CHECK(loops_before_sum("bf16", "multiply(x, y)") == 0);
}

TEST_CASE("a softmax after a pin is no longer one call of the library") {
  const std::string body = R"(x = f32[256,32] parameter(0)
    w = f32[32,64] parameter(1)
    d = f32[256,64] dot(x, w))" +
                           kContraction + R"(e = f32[256,64] exponential(d)
    zero = f32[] constant(0)
    s = f32[256] reduce(e, zero), dimensions={1}, to_apply=add
    b = f32[256,64] broadcast(s), dimensions={0}
    ROOT y = f32[256,64] divide(e, b))";
  const auto computes = [](const v3::LoopNest& nest) { return nest.count(v2::Kind::kMap) > 0; };
  CHECK(std::ranges::none_of(schedule_for(body).nests, computes));
  CHECK(std::ranges::any_of(schedule_for(body, {.pins = {{kFirstInEntry + 2, -1, {0, 1}}}}).nests, computes));
}

TEST_CASE("a sum that is narrowed ends the library's call") {
  CHECK(schedule_for(kNarrowed).nests.back().elements == 256 * 64);
}

TEST_CASE("a 16-bit convolution runs between conversions, and a 16-bit dot needs none") {
  const auto convolved = [](const std::string& type) {
    return schedule_for("x = " + type + "[2,16,16,8] parameter(0)\nw = " + type + "[3,3,8,8] parameter(1)\nROOT y = " +
                        type + "[2,14,14,8] convolution(x, w), window={size=3x3}, dim_labels=b01f_01io->b01f");
  };
  CHECK(convolved("f32").kernels.size() == 1);
  CHECK(convolved("bf16").kernels.size() == 4);
  CHECK(schedule_for("x = bf16[64,128] parameter(0)\nw = bf16[128,32] parameter(1)\nROOT d = bf16[64,32] dot(x, w)" +
                     kContraction)
            .kernels.size() == 1);
}

TEST_CASE("a small dot with a vector is a loop, and its reading of the matrix is no copy") {
  const std::string body =
      "x = f32[1,128] parameter(0)\nw = f32[128,64] parameter(1)\nROOT d = f32[1,64] dot(x, w)" + kContraction;
  const v3::Schedule schedule = schedule_for(body);
  REQUIRE(schedule.kernels.size() == 1);
  CHECK(schedule.nests[0].count(v2::Kind::kProduct) == 1);
  CHECK(answer_of("HloModule m\nENTRY e {\n" + body + "}").copies.empty());
}

TEST_CASE("rows are joined from buffers, and whole matrices as they are computed") {
  const auto joined = [](const std::string& result) {
    return schedule_for("x = f32[64,64] parameter(0)\na = f32[64,64] sine(x)\nb = f32[64,64] cosine(x)\nROOT c = " +
                        result);
  };
  CHECK(joined("f32[64,128] concatenate(a, b), dimensions={1}").kernels.size() == 3);
  CHECK(joined("f32[128,64] concatenate(a, b), dimensions={0}").kernels.size() == 1);
}

TEST_CASE("a pin on what a loop does not change is paid for once") {
  std::string text = scan("negate(v)");
  text.replace(text.find("layer = "), 0, "whole = f32[10240,256] reshape(all)\n");
  text.replace(text.find("reshape(slice)"), 14, "slice(whole), slice={[0:256], [0:256]}");
  const Answer answer = answer_of(text, R"({"d": {"operands": [[0, 1], [0, 1]]}})");
  std::multiset<double> runs;
  for (const Copy& copy : answer.copies) runs.insert(copy.executions);
  CHECK(runs.count(1) >= 2);
  CHECK(runs.contains(40));
}

TEST_CASE("each of many like layers has its own copies") {
  std::string body = "x0 = f32[8,16,16] parameter(0)\n";
  constexpr int kLayers = 400;
  v2::Choices choices;
  for (int layer = 0; layer < kLayers; ++layer) {
    const std::string own = std::to_string(layer);
    body += "w" + own + " = f32[16,16] parameter(" + std::to_string(layer + 1) + ")\nx" + std::to_string(layer + 1) +
            " = f32[8,16,16] dot(x" + own + ", w" + own + "), lhs_contracting_dims={1}, rhs_contracting_dims={0}\n";
    choices.pins.push_back({kFirstInEntry + 2 + (2 * layer), 1, {0, 1}});
  }
  CHECK(schedule_for(body).kernels.size() == 2 * kLayers);
  CHECK(schedule_for(body, choices).kernels.size() == 4 * kLayers);
}
