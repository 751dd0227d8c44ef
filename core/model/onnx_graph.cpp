#include "model/onnx_graph.hpp"

#include <cstddef>
#include <protozero/pbf_writer.hpp>

namespace hlorank::onnx {
namespace {

using protozero::pbf_writer;

constexpr int64_t kIrVersion = 8;
constexpr int64_t kOpset = 18;  // The first whose ScatterND can take a maximum.

// Field numbers from onnx.proto.
namespace model_field {
constexpr int kIrVersion = 1, kProducer = 2, kDescription = 6, kGraph = 7, kOpsetImport = 8, kOpsetVersion = 2;
}
namespace graph_field {
constexpr int kNode = 1, kName = 2, kInitializer = 5, kInput = 11, kOutput = 12;
}
namespace node_field {
constexpr int kInput = 1, kOutput = 2, kOp = 4, kAttribute = 5;
}
namespace attribute_field {
constexpr int kName = 1, kInteger = 3, kString = 4, kType = 20, kIntegerType = 2, kStringType = 3;
}
namespace tensor_field {
constexpr int kDims = 1, kType = 2, kName = 8, kRawData = 9;
}
namespace value_field {
constexpr int kName = 1, kType = 2, kTensorType = 1, kElementType = 1, kShape = 2, kDim = 1, kSize = 1, kSizeName = 2;
}

void add_text(pbf_writer& message, int field, std::string_view text) {
  message.add_string(field, text.data(), text.size());
}

void declare(std::string& graph, int field, const std::string& name, Type type, const std::vector<Dimension>& shape) {
  pbf_writer writer(graph);
  pbf_writer value(writer, field);
  value.add_string(value_field::kName, name);
  pbf_writer value_type(value, value_field::kType);
  pbf_writer tensor(value_type, value_field::kTensorType);
  tensor.add_int32(value_field::kElementType, static_cast<int>(type));
  pbf_writer dims(tensor, value_field::kShape);
  for (const Dimension& dimension : shape) {
    pbf_writer dim(dims, value_field::kDim);
    if (const auto* size = std::get_if<int64_t>(&dimension)) {
      dim.add_int64(value_field::kSize, *size);
    } else {
      dim.add_string(value_field::kSizeName, std::get<std::string>(dimension));
    }
  }
}

}  // namespace

std::string GraphWriter::input(const std::string& name, Type type, const std::vector<Dimension>& shape) {
  if (inputs_.insert(name).second) declare(graph_, graph_field::kInput, name, type, shape);
  return name;
}

void GraphWriter::output(const std::string& name, const std::string& value, const std::vector<Dimension>& shape) {
  add_node("Identity", {value}, name, {});
  declare(graph_, graph_field::kOutput, name, Type::kFloat, shape);
}

std::string GraphWriter::floats(std::span<const float> values, const std::vector<int64_t>& shape) {
  return constant(Type::kFloat, shape, std::as_bytes(values));
}

std::string GraphWriter::scalar(float value) { return floats({&value, 1}, {}); }

std::string GraphWriter::integers(const std::vector<int64_t>& values) {
  return constant(Type::kInt64, {static_cast<int64_t>(values.size())}, std::as_bytes(std::span(values)));
}

std::string GraphWriter::node(std::string_view op, std::initializer_list<std::string_view> inputs,
                              std::initializer_list<Attribute> attributes) {
  std::string name = fresh_name(op);
  add_node(op, inputs, name, attributes);
  return name;
}

std::string GraphWriter::model(std::string_view name, std::string_view description) const {
  std::string graph = graph_;
  pbf_writer graph_writer(graph);
  add_text(graph_writer, graph_field::kName, name);

  std::string bytes;
  pbf_writer writer(bytes);
  writer.add_int64(model_field::kIrVersion, kIrVersion);
  writer.add_string(model_field::kProducer, "hlorank");
  add_text(writer, model_field::kDescription, description);
  writer.add_message(model_field::kGraph, graph);
  pbf_writer(writer, model_field::kOpsetImport).add_int64(model_field::kOpsetVersion, kOpset);
  return bytes;
}

std::string GraphWriter::fresh_name(std::string_view stem) {
  return std::string(stem) + "_" + std::to_string(++names_);
}

std::string GraphWriter::constant(Type type, const std::vector<int64_t>& shape, std::span<const std::byte> bytes) {
  std::string name = fresh_name("constant");
  pbf_writer writer(graph_);
  pbf_writer tensor(writer, graph_field::kInitializer);
  for (const int64_t size : shape) tensor.add_int64(tensor_field::kDims, size);
  tensor.add_int32(tensor_field::kType, static_cast<int>(type));
  tensor.add_string(tensor_field::kName, name);
  tensor.add_bytes(tensor_field::kRawData, reinterpret_cast<const char*>(bytes.data()), bytes.size());
  return name;
}

void GraphWriter::add_node(std::string_view op, std::initializer_list<std::string_view> inputs,
                           const std::string& output, std::initializer_list<Attribute> attributes) {
  pbf_writer writer(graph_);
  pbf_writer node(writer, graph_field::kNode);
  for (const std::string_view input : inputs) add_text(node, node_field::kInput, input);
  node.add_string(node_field::kOutput, output);
  add_text(node, node_field::kOp, op);
  for (const auto& [name, value] : attributes) {
    pbf_writer attribute(node, node_field::kAttribute);
    add_text(attribute, attribute_field::kName, name);
    if (const auto* integer = std::get_if<int64_t>(&value)) {
      attribute.add_int64(attribute_field::kInteger, *integer);
      attribute.add_int32(attribute_field::kType, attribute_field::kIntegerType);
    } else {
      add_text(attribute, attribute_field::kString, std::get<std::string_view>(value));
      attribute.add_int32(attribute_field::kType, attribute_field::kStringType);
    }
  }
}

}  // namespace hlorank::onnx
