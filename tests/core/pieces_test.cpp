// Scoring a program in pieces: the settings of TpuGraphs, and the windows of a large program.

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_floating_point.hpp>
#include <numeric>

#include "formats/read.hpp"
#include "model/v2/model.hpp"
#include "model/v2/problem.hpp"
#include "spaces/configs_file.hpp"
#include "spaces/layouts.hpp"
#include "trainer/files.hpp"

using namespace hlorank;
using Catch::Matchers::WithinRel;

namespace {

const v2::Nets& shipped_nets() {
  static const std::unique_ptr<Model> model = read_model(read_file(HLORANK_ROOT "/models/tpu-compiler.hlorank"));
  return dynamic_cast<const v2::CompilerModel&>(*model).nets;
}

// Convolutions c0, c1 and so on, each with an activation.
Program layers(int count, int batch, const std::string& format) {
  const std::string image = " = bf16[" + std::to_string(batch) + ",32,32,128] ";
  std::string text = "HloModule m\nENTRY e {\nt" + image + "parameter(0)\n";
  for (int layer = 0; layer < count; ++layer) {
    const std::string number = std::to_string(layer);
    text += "k" + number + " = bf16[3,3,128,128] parameter(" + std::to_string(layer + 1) + ")\n";
    text += "c" + number + image + "convolution(t" + (layer > 0 ? std::to_string(layer - 1) : "") + ", k" + number +
            "), window={size=3x3 pad=1_1x1_1}, dim_labels=b01f_01io->b01f\n";
    text += "t" + number + image + "tanh(c" + number + ")\n";
  }
  Program program = read_program(text + "}");
  program.format = format;
  return program;
}

struct Layers {
  Program program;
  v2::CompilerProblem problem;

  Layers(int count, int batch, const std::string& format, const v2::Nets& nets = shipped_nets())
      : program(layers(count, batch, format)),
        problem(nets, program, chip_named("tpu-v3"), {{&layouts_kind(), 0, program.configurable.size()}}) {}

  ConfigSet config(const std::string& layouts) const {
    return read_configs(R"([{"layouts": {)" + layouts + "}}]", program).configs;
  }
  double time_us(const std::string& layouts, float* node_costs = nullptr) {
    const ConfigSet one = config(layouts);
    return problem.time_us({&one, 0}, node_costs);
  }
  double whole_us(const std::string& layouts) {
    const ConfigSet one = config(layouts);
    return problem.forecast({&one, 0}).time_us();
  }
};

}  // namespace

TEST_CASE("a setting of a result is the convolution's own layout, however short its batch") {
  Layers graph(3, 2, "tpugraphs-npz");
  const double usual_us = graph.time_us(R"("c1": {"output": [3, 0]})");
  CHECK(graph.time_us(R"("c1": {"output": [0, 3]})") > 2 * usual_us);
}

TEST_CASE("a wish for an operand gives way to a setting before it, but not to an argument") {
  const v2::Nets rules;
  Layers graph(3, 2, "tpugraphs-npz", rules);
  const auto wish = [&](const std::string& name, const std::string& order) {
    return graph.time_us("\"" + name + R"(": {"output": [3, 0], "operands": [)" + order + "]}");
  };
  CHECK_THAT(wish("c1", "[0, 3]"), WithinRel(wish("c1", "[3, 0]"), 0.05));
  CHECK(wish("c0", "[0, 3]") > 1.5 * wish("c0", "[3, 0]"));
}

TEST_CASE("the pieces of repeated layers are forecast once") {
  Layers few(4, 16, "tpugraphs-pb");
  Layers many(400, 16, "tpugraphs-pb");
  Layers more(800, 16, "tpugraphs-pb");
  CHECK_THAT(more.time_us("") - few.time_us(""), WithinRel((many.time_us("") - few.time_us("")) * 796 / 396, 1e-3));
  CHECK(many.problem.work_done() < 3 * few.problem.work_done());
}

TEST_CASE("the elements of a tuple, without their indices, are arguments or free, and are not quadratic") {
  const int count = 300;
  std::string shape;
  std::string names;
  std::string body;
  for (int place = 0; place < count; ++place) {
    const std::string number = std::to_string(place);
    shape += (place > 0 ? ", " : "") + std::string("f32[8,128]");
    names += (place > 0 ? ", n" : "n") + number;
    body += "e" + number + " = f32[8,128] get-tuple-element(t), index=" + number + "\n";
    body += "n" + number + " = f32[8,128] negate(e" + number + ")\n";
  }
  shape = "(" + shape + ")";
  body += "ROOT r = " + shape + " tuple(" + names + ")\n}\n";
  Program known =
      read_program("HloModule m\ninner {\np = " + shape + " parameter(0)\nt = " + shape + " opt-barrier(p)\n" + body +
                   "outer {\nt = " + shape + " parameter(0)\n" + body.substr(0, body.rfind("ROOT")) + "r = " + shape +
                   " tuple(" + names + ")\nROOT c = " + shape + " call(r), to_apply=inner\n}");
  known.format = "tpugraphs-npz";
  Program unknown = known;
  for (Instruction& instruction : unknown.module.instructions) {
    if (instruction.is(Opcode::kGetTupleElement)) instruction.attributes = {};
    if (instruction.is(Opcode::kParameter)) instruction.shape.elements.assign(count, {.type = "opaque"});
  }
  CHECK(v2::lower(unknown.module, true).flow.edges.size() < size_t{8} * count);

  const v2::Nets rules;
  const auto account_of = [&](const Program& program) {
    return v2::CompilerProblem(rules, program, chip_named("tpu-v3"), {{&layouts_kind()}})
        .account({})
        .value_or(Account());
  };
  const auto time_of = [](const Account& account) {
    double time_us = 0;
    for (const Charge& charge : account.charges) time_us += charge.time_us.value_or(0);
    return time_us;
  };
  const Account expected = account_of(known);
  const Account actual = account_of(unknown);
  CHECK_THAT(time_of(actual), WithinRel(time_of(expected), 0.01));
  CHECK(actual.memory.value_or(MemoryUse()).arguments == count * 8 * 128 * 4);
}

TEST_CASE("a window finds what a pin costs in a large program, for a small part of the work") {
  Layers large(1000, 16, "hlo-text");
  const double usual_us = large.time_us("");
  const std::string pin = R"("c500": {"output": [1, 2, 0, 3]})";
  std::vector<float> costs(large.problem.node_count());
  const double pinned_us = large.time_us(pin, costs.data());
  CHECK(large.problem.work_done() < 500);
  CHECK(pinned_us > usual_us);
  CHECK_THAT(pinned_us - usual_us, WithinRel(large.whole_us(pin) - usual_us, 0.3));
  CHECK_THAT(std::accumulate(costs.begin(), costs.end(), 0.0), WithinRel(pinned_us, 1e-4));

  // The same pin, in another layer too.
  const double twice_us = large.time_us(pin + R"(, "c100": {"output": [1, 2, 0, 3]})");
  CHECK_THAT(twice_us - usual_us, WithinRel(2 * (pinned_us - usual_us), 1e-6));
}
