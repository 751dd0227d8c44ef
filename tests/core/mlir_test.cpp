// StableHLO and MHLO as people write and break them. tests/formats/test_stablehlo.py sets JAX's own against XLA.
#include "formats/read.hpp"
#include "ir/printer.hpp"
#include "ir/source.hpp"
#include "reading.hpp"

namespace hlorank {
namespace {

std::string text_of(const std::string& name) {
  const std::string all = fixture("constructs.mlir");
  const size_t at = all.find(name);
  const size_t start = all.rfind("-----\n", at);
  const size_t from = start == std::string::npos ? 0 : start + 6;
  return all.substr(from, all.find("// -----", at) - from);
}

std::string hlo_of(const std::string& text) { return print_module(read_program(text).module); }

Error error_in(const std::string& text) {
  return error_of([&] { read_program(text); });
}

std::string function_of(const std::string& body, const std::string& name = "main") {
  return "func.func @" + name + "(%x: tensor<4xf32>) -> tensor<4xf32> {\n  " + body +
         "\n  return %y : tensor<4xf32>\n}\n";
}

TEST_CASE("layouts, donations, shardings and source lines are kept") {
  const Program program = read_program(text_of("@signature"));
  const std::string hlo = print_module(program.module);
  CHECK(program.format == "stablehlo");
  for (const char* part :
       {"(bf16[8,16]{1,0}, bf16[16,16]{0,1})->", "input_output_alias={ {}: (0, {}, may-alias) }",
        "buffer_donor={ (1, {}) }", "num_partitions=4", "sharding={devices=[2,1,2]<=[2,2]T(1,0) last_tile_dim_rep",
        "sharding={devices=[4,1]<=[4]}", "operand_precision={default,highest}", "jit(f)/dense/dot_general"}) {
    check_mentions(hlo, part);
  }
  const auto source = source_of(program.module, index_of(program.module, "dot_general.1"));
  REQUIRE(source);
  CHECK(source->file == "net.py");
  CHECK(source->line == 7);
}

TEST_CASE("a bare function, the generic form and several modules are read") {
  const Program bare = read_program(text_of("@bare"));
  CHECK(bare.format == "mhlo");
  CHECK(bare.keys == std::vector<std::string>{"dot.3x2.1of1"});
  check_mentions(hlo_of(text_of("\"generic\"")), "lhs_contracting_dims={1}, rhs_contracting_dims={1}");
  check_mentions(hlo_of(text_of("@control_flow")), "constant({1, 2, 3, 4})");
  const Program best = read_program(fixture("constructs.mlir"));
  CHECK(best.modules.size() == 5);
}

TEST_CASE("StableHLO is found however it was saved") {
  const std::string text = text_of("@signature");
  const std::string prefix = "I0102 10:11:12.131415 77 run.py:9] ";
  std::string wide = "\xff\xfe";
  for (const char c : replaced(text, "\n", "\r\n")) wide += {c, '\0'};
  for (const std::string& saved : {"\xef\xbb\xbf" + text, wide, prefix + replaced(text, "\n", '\n' + prefix),
                                   "This module is slow:\n```mlir\n" + text + "```\nWhy?\n",
                                   "text = r\"\"\"\n" + text + "\"\"\"\n", "INFO:root:" + text + "done\n"}) {
    INFO(saved);
    CHECK(hlo_of(saved) == hlo_of(text));
  }
}

TEST_CASE("a text that is cut anywhere is refused as cut") {
  const std::string text = text_of("@control_flow");
  for (size_t size = text.find("dense<0>"); size <= text.rfind('}'); ++size) {
    INFO(text.substr(0, size));
    const Error error = error_in(text.substr(0, size));
    check_mentions(error.what(), "cut short");
    CHECK(error.line() >= 3);
  }
}

TEST_CASE("a fault is named with its line") {
  for (const auto& [line, complaint] : std::vector<std::pair<std::string, const char*>>{
           {"%y = stablehlo.negate %z : tensor<4xf32>", "%z is used here"},
           {"%x = stablehlo.negate %x : tensor<4xf32>", "defined twice"},
           {"%y = stablehlo.conjure %x : tensor<4xf32>", "conjure is unknown"},
           {"%y = stablehlo.add %x : tensor<4xf32>", "number of operands"},
           {"%y = stablehlo.abs %x : tensor<4xq7>", "no type q7"},
           {"%y = stablehlo.abs %x : tensor<*xf32>", "no rank"},
           {"%y = stablehlo.iota dim = 0 : tensor<4294967296x4294967296xf32>", "this tensor"},
           {"%y = stablehlo.reverse %x, dims = [1] : tensor<4xf32>", "dimension numbers"},
           {"%y = stablehlo.constant dense<[1.0, 2.0]> : tensor<4xf32>", "4 elements"},
           {"%y = call @gone(%x) : (tensor<4xf32>) -> tensor<4xf32> // stablehlo.", "@gone is not defined"},
           {"%y = call @main(%x) : (tensor<4xf32>) -> tensor<4xf32> // stablehlo.", "back to itself"},
           {"%y = tosa.abs %x : tensor<4xf32> // stablehlo.", "Lower the program to StableHLO"},
           {"%y = stablehlo.abs %x {sdy.sharding = #sdy.sharding<@m, [{}]>} : tensor<4xf32>", "a mesh that is defined"},
       }) {
    const Error error = error_in(function_of(line));
    check_mentions(error.what(), complaint);
    CHECK(error.line() == 2);
  }
}

TEST_CASE("nesting past the limit is refused") {
  constexpr int kDeep = 5000;
  const std::string negation = "%y = stablehlo.negate %x";
  std::string calls = function_of(negation + " : tensor<4xf32>", "f0");
  for (int depth = 1; depth <= 300; ++depth) {
    calls += function_of("%y = call @f" + std::to_string(depth - 1) + "(%x) : (tensor<4xf32>) -> tensor<4xf32>",
                         depth == 300 ? "main" : 'f' + std::to_string(depth));
  }
  for (const std::string& text : {
           function_of(negation + " {a = " + repeated("[", kDeep)),
           function_of(negation + " : " + repeated("tuple<", kDeep)),
           function_of(negation + " : tensor<4xf32> loc(" + repeated("callsite(", kDeep)),
           function_of(repeated("\"stablehlo.case\"(%x) ({", kDeep)),
           repeated("module {\n", kDeep) + function_of(negation),
           calls,
       }) {
    const Error error = error_in(text);
    INFO(error.what());
    CHECK(error.code() == ErrorCode::kLimitExceeded);
    CHECK(error.line() > 0);
  }
}

TEST_CASE("a dump's copy of a program in MLIR is read only where its HLO is not") {
  const std::string bare = text_of("@bare");
  const std::string hlo = hlo_of(bare);
  std::vector<NamedBytes> dump = {{"jax_ir0001_bare_compile.mlir", bare}, {"module_0001.bare/module.mlir", bare}};
  CHECK(read_program(dump).modules.size() == 2);
  dump.insert(dump.begin() + 1, {"module_0001.bare.before_optimizations.txt", hlo});
  CHECK(read_program(dump).modules.size() == 1);
  CHECK(read_program(dump, {.module = "bare"}).format == "hlo-text");
  CHECK(read_program(dump, {.module = "module.mlir"}).format == "mhlo");
}

TEST_CASE("other dialects beside a program do not stop it from being read") {
  const std::string kernel = function_of("%y = tosa.abs %x {mhlo.name = 1} : tensor<4xf32>") + repeated("// \n", 999);
  const std::string bare = text_of("@bare");
  const Program program = read_program(std::vector<NamedBytes>{{"kernel.mlir", kernel}, {"program.mlir", bare}});
  CHECK(program.module.name == "bare");
  CHECK(program.warnings.empty());
}

}  // namespace
}  // namespace hlorank
