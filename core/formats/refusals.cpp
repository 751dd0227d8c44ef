#include "formats/refusals.hpp"

#include <algorithm>
#include <array>

#include "formats/sniff.hpp"
#include "ir/lexer.hpp"
#include "ir/message.hpp"

namespace hlorank {
namespace {

using Text = std::string_view;

struct Refusal {
  bool (*matches)(Text);
  Text what;
  Text way_out;
};

constexpr Text kFromJax = R"(Get HLO from JAX with: jax.jit(f).lower(*args).as_text(dialect="hlo", debug_info=True))";
constexpr Text kDumpText = "Dump HLO text (--xla_dump_hlo_as_text) or the binary proto (--xla_dump_hlo_as_proto).";
constexpr Text kBytecodeToText =
    R"(Turn it into text with: python -c "import sys, jax.extend.mlir as m, jax.interpreters.mlir as i; )"
    R"(m.deserialize_portable_artifact(sys.stdin.buffer.read(), i.make_ir_context()))"
    R"py(.operation.print(enable_debug_info=True)" < FILE > program.mlir)py";
constexpr Text kUnpack = "Unpack it first.";

constexpr Refusal graph_def(bool (*matches)(Text)) {
  return {matches, "a TensorFlow GraphDef or SavedModel, not HLO",
          "Get HLO with: tf.function(f, jit_compile=True).experimental_get_compiler_ir(*args)(stage=\"hlo\")"};
}

bool starts_with_any(Text bytes, std::initializer_list<Text> magics) {
  return std::ranges::any_of(magics, [&](Text magic) { return bytes.starts_with(magic); });
}

bool is_torch_ir(Text text) {
  return contains_any(text, {"## BEGIN_GRAPH"}) ||
         (contains_any(text, {"IR {"}) && contains_any(text, {" xla::", " aten::", " prim::"}));
}

bool is_text_proto(Text text) {
  return contains_any(text, {"computations {", "computations: {", "computations <"}) &&
         contains_any(text, {"opcode: "});
}

bool is_mlir(Text text) {
  return contains_any(text, {"func.func", "module @", "\"builtin.module\"", "func @"}) ||
         (contains_any(text, {"= stablehlo.", "= \"stablehlo.", "= mhlo.", "= \"mhlo."}) &&
          contains_any(text, {"tensor<"}));
}

// The op of a GraphDef's first node.
Text first_label(Text proto) {
  const Message first = Message(proto).message(1);
  return first.is_well_formed() ? first.text(2) : "";
}

bool is_graph_def(Text proto) {
  const Text label = first_label(proto);
  const bool is_op = !label.empty() && label[0] >= 'A' && label[0] <= 'Z' && std::ranges::all_of(label, is_name_char);
  const Message message(proto);
  return is_op || (message.integer(1) == 1 && contains_any(message.text(2), {"Placeholder", "Const"}));
}

constexpr auto kJson = std::to_array<Refusal>({
    {[](Text json) { return contains_any(json, {"\"computations\"", "\"hloModule\"", "\"hlo_module\""}); },
     "an HLO proto in JSON format, which hlorank does not read", kDumpText},
    {[](Text json) { return contains_any(json, {"\"cols\""}); }, "one of XProf's tables, which names no instructions",
     "Open the profile's folder or its .xplane.pb file."},
});

constexpr auto kOtherText = std::to_array<Refusal>({
    {is_torch_ir, "PyTorch/XLA's own IR, not HLO",
     "Run the program again with XLA_SAVE_TENSORS_FMT=hlo beside XLA_SAVE_TENSORS_FILE."},
    {is_text_proto, "an HLO proto in text format (pbtxt), which hlorank does not read", kDumpText},
    graph_def([](Text text) { return contains_any(text, {"\nnode {\n"}) || text.starts_with("node {"); }),
    {is_mlir, "MLIR, but no whole function of StableHLO or MHLO",
     "Give the whole module, lowered to StableHLO. In JAX: jax.jit(f).lower(*args).as_text(debug_info=True)"},
    {[](Text text) { return contains_any(text, {"{ lambda "}) && contains_any(text, {". let"}); }, "a jaxpr, not HLO",
     kFromJax},
    {[](Text text) { return text.starts_with("version https://git-lfs"); }, "a Git LFS pointer, not the file itself",
     "Fetch the file with: git lfs pull"},
});

constexpr auto kByMagic = std::to_array<Refusal>({
    {[](Text bytes) { return bytes.starts_with("ML\xefR"); }, "MLIR bytecode", kBytecodeToText},
    {[](Text bytes) { return contains_any(bytes, {"ML\xefR\x0dStableHLO_v"}); },
     "a file with StableHLO bytecode inside",
     "If jax.export wrote it, save its text: jax.export.deserialize(bytearray(content)).mlir_module()"},
    {[](Text bytes) { return starts_with_any(bytes, {"\x1f\x8b", "PK\x03\x04"}); }, "an archive inside too many others",
     kUnpack},
    {[](Text bytes) {
       return starts_with_any(bytes, {"\x28\xb5\x2f\xfd", "BZh", "\xfd\x37zXZ", "7z\xbc\xaf", "Rar!"});
     },
     "an archive that is neither gzip nor zip", kUnpack},
    {[](Text bytes) { return bytes.substr(std::min<size_t>(257, bytes.size())).starts_with("ustar"); }, "a tar archive",
     "Unpack it and open the folder, or zip the folder."},
});

constexpr auto kProtos = std::to_array<Refusal>({
    {[](Text proto) { return Message(proto).integer(1) > 0 && !Message(proto).text(7).empty(); },
     "an ONNX model, not HLO",
     "Dump the XLA program that runs it, with XLA_FLAGS=--xla_dump_to=FOLDER, and open that folder."},
    graph_def(is_graph_def),
});

bool refuse_first(std::span<const Refusal> refusals, Text content, Findings& findings) {
  const auto found = std::ranges::find_if(refusals, [&](const Refusal& refusal) { return refusal.matches(content); });
  if (found == refusals.end()) return false;
  findings.refuse(
      {ErrorCode::kUnsupportedFormat, "This is " + std::string(found->what) + ". " + std::string(found->way_out)});
  return true;
}

}  // namespace

bool refuse_other_binary(const InputFile& file, Findings& findings) {
  if (!file.is_binary()) return false;
  const Text bytes = file.bytes();
  return refuse_first(kByMagic, bytes, findings) ||
         (Message(bytes).is_well_formed() && refuse_first(kProtos, bytes, findings));
}

bool refuse_other_text(const InputFile& file, Findings& findings) {
  const Text head = file.plain_text().substr(0, size_t{1} << 20);
  return looks_like_json(head) ? refuse_first(kJson, head, findings) : refuse_first(kOtherText, head, findings);
}

Error not_hlo(const InputFile& file) {
  const Text text = file.plain_text();
  const std::string way_out(kFromJax);
  if (std::ranges::all_of(text, is_space)) return {ErrorCode::kInvalidInput, "The file is empty. " + way_out};
  const std::string what = "This is not HLO, StableHLO, a profile, an out-of-memory message or a TpuGraphs file. ";
  if (looks_binary(text))
    return {ErrorCode::kUnsupportedFormat, what + "It has control characters, so it is not read as text. " + way_out};
  const std::string place = "Expected HloModule at line 1, column 1, but found \"" + excerpt(text, 40) + "\". ";
  return {ErrorCode::kUnsupportedFormat, what + place + way_out, 1, 1};
}

}  // namespace hlorank
