#include <algorithm>
#include <array>
#include <numeric>

#include "base/random.hpp"
#include "ir/parser.hpp"
#include "ir/printer.hpp"
#include "ir/source.hpp"
#include "ir/trip_count.hpp"
#include "reading.hpp"

namespace hlorank {
namespace {

std::string entry_with(const std::string& body) { return "HloModule m\nENTRY e {\n" + body + "\n}\n"; }

Shape random_shape(Random& random, int depth = 0) {
  if (depth < 2 && random.chance(0.2)) {
    Shape tuple{.type = "tuple"};
    for (size_t left = random.below(4); left > 0; --left) tuple.elements.push_back(random_shape(random, depth + 1));
    return tuple;
  }
  constexpr std::array kTypes = {"f32", "bf16", "pred", "s4", "f8e4m3fn", "q7"};
  Shape shape{.type = kTypes[random.below(kTypes.size())]};
  for (size_t left = random.below(5); left > 0; --left) shape.dims.push_back(static_cast<int64_t>(random.below(300)));
  if (random.chance(0.8)) {
    shape.minor_to_major.resize(shape.dims.size());
    std::iota(shape.minor_to_major.begin(), shape.minor_to_major.end(), 0);
    random.shuffle(shape.minor_to_major);
    if (random.chance(0.3)) shape.layout_details = "T(8,128)(2,1)S(1)";
  }
  if (!shape.dims.empty() && random.chance(0.1)) shape.dynamic.assign(shape.dims.size(), DimensionKind::kBounded);
  return shape;
}

std::string random_value(Random& random) {
  std::string bytes;
  for (size_t left = random.below(12); left > 0; --left) {
    bytes += random.chance(0.5) ? "\"'\\{}[],/* \n"[random.below(12)] : static_cast<char>(random.below(256));
  }
  REQUIRE(unquote(quote(bytes)) == bytes);
  const std::array<std::string, 6> values = {quote(bytes),          "{a=" + quote(bytes) + " b={1,{2}}}",
                                             "{\n\"json\": [1]\n}", "[2,4]<=[4,2]T(1,0)",
                                             "b01f_01io->b01f",     "mesh['x'=2], device_ids=(1,0) {'x'}"};
  return values[random.below(values.size())];
}

Module random_module(Random& random) {
  Module module{.name = "random.module-1"};
  const int computations = 1 + static_cast<int>(random.below(4));
  for (int id = 0; id < computations; ++id) {
    const int begin = static_cast<int>(module.instructions.size());
    const int count = 1 + static_cast<int>(random.below(8));
    for (int place = 0; place < count; ++place) {
      constexpr std::array kStems = {"add.", "ROOT", "f32-", "ENTRY..", "_"};
      Instruction instruction{.name = kStems[random.below(kStems.size())] + std::to_string(place),
                              .shape = random_shape(random),
                              .computation = id,
                              .parameter_number = place == 0 ? 0 : -1};
      instruction.set_opcode(place == 0 ? "parameter" : random.chance(0.5) ? "custom-call" : "new-op");
      for (size_t left = place == 0 ? 0 : random.below(4); left > 0; --left) {
        instruction.operands.push_back(begin + static_cast<int>(random.below(place)));
      }
      for (size_t left = random.below(3); left > 0; --left) {
        instruction.attributes.push_back({"note" + std::to_string(left), random_value(random)});
      }
      if (id > 0 && random.chance(0.3)) {
        instruction.called = {static_cast<int>(random.below(id))};
        instruction.attributes.push_back({"to_apply", "%"});
      }
      module.instructions.push_back(instruction);
    }
    const int root = begin + static_cast<int>(random.below(count));
    module.computations.push_back({"c." + std::to_string(id), begin, begin + count, root});
  }
  module.entry = static_cast<int>(random.below(computations));
  return module;
}

bool same_shape(const Shape& a, const Shape& b) {
  return a.type == b.type && a.dims == b.dims && a.minor_to_major == b.minor_to_major && a.dynamic == b.dynamic &&
         a.layout_details == b.layout_details && std::ranges::equal(a.elements, b.elements, same_shape);
}

bool same_instruction(const Instruction& a, const Instruction& b) {
  return a.name == b.name && a.opcode_name() == b.opcode_name() && same_shape(a.shape, b.shape) &&
         a.computation == b.computation && a.operands == b.operands && a.called == b.called &&
         a.parameter_number == b.parameter_number && a.attributes == b.attributes;
}

TEST_CASE("a random module is printed and read back the same") {
  for (uint64_t seed = 0; seed < 500; ++seed) {
    Random random(seed);
    const Module module = random_module(random);
    const std::string text = print_module(module);
    INFO(text);
    const Module read = read_program(text).module;
    REQUIRE(read.entry == module.entry);
    REQUIRE(std::ranges::equal(read.computations, module.computations, {}, &Computation::root, &Computation::root));
    REQUIRE(std::ranges::equal(read.instructions, module.instructions, same_instruction));
  }
}

TEST_CASE("every construct is read, and its print is a fixed point") {
  const std::vector<Program> programs = load_programs(fixture_path("constructs.hlo"));
  REQUIRE(programs.size() == 14);
  for (const Program& program : programs) {
    const std::string text = print_module(program.module);
    CHECK(print_module(parse_module(text)) == text);
  }
}

TEST_CASE("a dump is refused wherever it is cut") {
  for (const char* name : {"long_style", "source_tables", "multi_line_attributes", "control_flow"}) {
    const std::string text = replaced(print_module(construct(name)), name, "m, entry_computation_layout={()->()}");
    for (size_t size = 0; size < text.rfind('}'); ++size) {
      INFO(text.substr(0, size));
      const Error error = error_of([&] { read_program(text.substr(0, size)); });
      if (size > text.find('\n')) check_mentions(error.what(), "cut short");
    }
  }
  const std::string old_dump = "HloModule m\n%add (x: f32[]) -> f32[] {\n  ROOT %x = f32[] parameter(0)\n}\n";
  check_mentions(error_of([&] { read_program(replaced(old_dump, "%add", "%add.3")); }).what(), "cut short");
  check_mentions(error_of([&] { read_program(old_dump + "%max () -> f32[] { c = f32[] constant(0) }"); }).what(),
                 "cut short");
  check_mentions(read_program(old_dump).warnings.at(0), "no ENTRY");
}

TEST_CASE("callees have a fixed order, whatever the order of their attributes") {
  const Module module = construct("control_flow");
  const auto callees = [&](const char* name) {
    std::string names;
    for (const int id : module.instructions[index_of(module, name)].called) names += module.computations[id].name + ' ';
    return names;
  };
  CHECK(callees("loop") == "step below ");
  CHECK(callees("chosen") == "twice same ");
  CHECK(callees("switched") == "same twice ");
}

TEST_CASE("a loop's trip count comes from its counter or its backend config") {
  const std::string text = print_module(construct("control_flow"));
  const auto trips = [&](std::string_view old_part, std::string_view new_part) {
    const Module module = parse_module(replaced(text, old_part, new_part));
    return trip_count_of(module, module.instructions[index_of(module, "loop")]);
  };
  CHECK(trips("constant(10)", "constant(9)") == 3);
  CHECK(trips("constant(10)", "constant(10)") == 4);
  CHECK(trips("constant(10)", "constant(-5)") == 0);
  CHECK(trips("(%i, %limit), direction=LT", "(%limit, %i), direction=GE") == 4);
  CHECK(trips("direction=LT", "direction=GT") == -1);
  CHECK(trips("add(%j, %stride)", "multiply(%j, %stride)") == -1);
  CHECK(trips("body=%step", R"(body=%step, backend_config={"known_trip_count":{"n":"77"}})") == 77);
}

TEST_CASE("source lines come from metadata or from the tables") {
  CHECK(source_of(construct("long_style"), 2).value().line == 12);
  const SourceLocation framed = source_of(construct("source_tables"), 1).value();
  CHECK((framed.file == "model.py" && framed.line == 7));
  CHECK_FALSE(source_of(construct("source_tables"), 0));
}

TEST_CASE("shorthands are spelled out") {
  const Module sugar = construct("async_sugar");
  const Instruction& start = sugar.instructions[index_of(sugar, "start")];
  CHECK(start.opcode == Opcode::kAsyncStart);
  CHECK(sugar.instructions[sugar.computations[start.called.at(0)].root].opcode == Opcode::kAllToAll);

  const Module nested = parse_module(entry_with("t = (f32[2], s32[3]) parameter(0)\n r = negate(abs(t#1))"));
  REQUIRE(nested.instructions.size() == 4);
  CHECK(to_string(nested.instructions[3].shape) == "s32[3]");

  const Module lone = parse_module("%sum = f32[2] add(f32[2] %a, f32[2] %b)");
  CHECK(lone.instructions.at(1).parameter_number == 1);
}

TEST_CASE("a computation may be called before it is defined, and is printed first") {
  const std::string text = entry_with("r = f32[] call(), to_apply=later") + "later {\n c = f32[] constant(1)\n}";
  const std::string printed = print_module(parse_module(text));
  CHECK(printed.find("%later {") < printed.find("ENTRY"));
}

TEST_CASE("an error gives its line, column and text") {
  const Error error = error_of([] { read_program(entry_with("  a = f32[2] parameter(0)\n  b = f32[2] add(a, c)")); });
  CHECK((error.line() == 4 && error.column() == 21));
  check_mentions(error.what(), "Line 4, column 21");
  check_mentions(error.what(), "b = f32[2] add(a, c)");
}

TEST_CASE("invalid modules are refused with their cause") {
  const std::string x = "x = f32[2,2] parameter(0)\n";
  const std::vector<std::pair<std::string, const char*>> cases = {
      {"a = f32[] negate(b)\nb = f32[] negate(a)", "no instruction above it"},
      {"a = f32[] call(), to_apply=e", "cycle"},
      {"a = f32[] call(), to_apply=absent", "absent is not defined"},
      {x + x, "defined twice"},
      {"ROOT " + x + "ROOT y = f32[] constant(0)", "second ROOT"},
      {x + "y = f32[] constant(0), control-predecessors={z}", "z is used here"},
      {"x = f32[] parameter(1)", "numbered from 0"},
      {"x = f32[4000000000,4000000000] parameter(0)", "overflows"},
      {"x = f32[99999999999999999999] parameter(0)", "overflows"},
      {"x = f32[-1] parameter(0)", "negative"},
      {"x = f32[2,2]{0,0} parameter(0)", "layout"},
      {x + "y = f32[2,2] dot(x)", "too few operands"},
      {x + "y = f32[2,2] dot(x, x), lhs_contracting_dims={2}", "out of range"},
      {x + "t = (f32[2,2]) tuple(x)\ny = f32[2,2] get-tuple-element(t), index=1", "out of range"},
      {x + "y = reshape(x)", "result shape"},
      {x + "y = f32[] negate(x), a={[}]", "expected ']'"},
      {x + "}\ny = f32[] negate(x)", "outside any computation"},
  };
  for (const auto& [body, cause] : cases) {
    INFO(body);
    const Error error = error_of([&] { read_program(entry_with(body)); });
    check_mentions(error.what(), cause);
    CHECK((error.code() == ErrorCode::kInvalidInput && error.line() >= 3));
  }
}

TEST_CASE("input past a limit is refused, and input just within it is read") {
  const auto tuples = [](int depth) {
    return "x = " + repeated("(", depth) + "f32[]" + repeated(")", depth) + " parameter(0)";
  };
  const auto calls = [](int depth) {
    std::string text = "c0 { x = f32[] constant(0) }\n";
    for (int i = 1; i <= depth; ++i) {
      text += "c" + std::to_string(i) + " { x = f32[] call(), to_apply=c" + std::to_string(i - 1) + " }\n";
    }
    return text;
  };
  CHECK_NOTHROW(read_program(entry_with(tuples(256))));
  CHECK_NOTHROW(read_program(calls(256)));
  std::string copies = "t = (" + repeated("f32[], ", 20'000) + "f32[]) parameter(0)\n";
  for (int i = 0; i < 300; ++i) copies += "e" + std::to_string(i) + " = get-tuple-element(t), index=0\n";
  for (const std::string& text :
       {entry_with(tuples(257)), calls(257), entry_with(copies),
        entry_with("x = f32[] constant(" + repeated("{", 100'000)), entry_with("x = " + repeated("abs(", 100'000))}) {
    CHECK(error_of([&] { read_program(text); }).code() == ErrorCode::kLimitExceeded);
  }
  ProgramReader reader;
  reader.begin_file("huge.hlo", uint64_t{513} << 20);
  check_mentions(error_of([&] { reader.append("HloModule m"); }).what(), "512 MB");
}

}  // namespace
}  // namespace hlorank
