// The shipped CPU model's copies at the borders of a program and of its loops. Each is one that XLA:CPU makes.

#include <catch2/catch_test_macros.hpp>

#include "formats/read.hpp"
#include "model/model_file.hpp"
#include "spaces/configs_file.hpp"
#include "trainer/files.hpp"

using namespace hlorank;

namespace borders_test {
namespace {

constexpr double kMiB = 1 << 20;
const std::string kInner = ", lhs_contracting_dims={1}, rhs_contracting_dims={0}\n";

struct Answer {
  std::vector<Copy> copies;
  double log_cost = 0;
};

Answer answer_of(const std::string& text, const std::string& layouts = "{}",
                 const std::string& file = "/models/cpu-layout.hlorank") {
  const std::unique_ptr<Model> model = read_model(read_file(HLORANK_ROOT + file));
  const Program program = read_program(text);
  const ConfigSet configs = read_configs(R"([{"layouts": )" + layouts + "}]", program).configs;
  const std::unique_ptr<Problem> problem = model->open(program, model->own_target(), configs.sections(), {});
  return {problem->break_down({&configs, 0}, 1).copies, problem->log_cost({&configs, 0})};
}

std::string product(const std::string& weight, const std::string& result = "{1,0}") {
  return "HloModule m, entry_computation_layout={(f32[64,512]{1,0}, f32[512,512]" + weight + ")->f32[64,512]" + result +
         "}\nENTRY e {\nx = f32[64,512]{1,0} parameter(0)\nw = f32[512,512]{1,0} parameter(1)\n"
         "ROOT d = f32[64,512]{1,0} dot(x, w)" +
         kInner + "}";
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
         kInner + "t = f32[256,256] sine(d)\nnext = f32[256,256] " + next +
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

}  // namespace

TEST_CASE("an argument arrives as the header says") {
  const Answer plain = answer_of(product("{1,0}"));
  const Answer turned = answer_of(product("{0,1}"));
  CHECK(plain.copies.empty());
  REQUIRE(turned.copies.size() == 1);
  CHECK(turned.copies[0].bytes == kMiB);
  CHECK(turned.copies[0].from_layout == layout_of({0, 1}));
  CHECK(turned.log_cost > plain.log_cost);
  // A pin in its own order only moves that copy behind the pin.
  CHECK(answer_of(product("{0,1}"), R"({"d": {"operands": [null, [0, 1]]}})").copies.size() == 1);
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
  const Answer stated = answer_of(product("{1,0}", "{0,1}"));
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
  CHECK(answer_of(product("{0,1}"), "{}", released).log_cost == answer_of(product("{1,0}"), "{}", released).log_cost);
  CHECK(answer_of(scan(kTurned), "{}", released).copies.empty());
}

}  // namespace borders_test
