#include "model/v1/model.hpp"

#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "model/onnx.hpp"
#include "model/v1/problem.hpp"
#include "spaces/kind.hpp"
#include "spaces/layouts.hpp"
#include "spaces/tile.hpp"

namespace hlorank::v1 {
namespace {

using Json = nlohmann::json;

// Calls `visit` with the name of each plain field of an architecture, and the field.
template <class A, class Visit>
void for_each_field(A& architecture, Visit visit) {
  visit("width", architecture.width);
  visit("rounds", architecture.rounds);
  visit("channel_attention", architecture.channel_attention);
  visit("config_attention", architecture.config_attention);
  visit("links", architecture.graph.links);
  visit("radius", architecture.graph.radius);
  visit("max_degree", architecture.graph.max_degree);
  visit("raw_features", architecture.graph.raw_features);
  visit("minus_one_padding", architecture.graph.minus_one_padding);
  visit("log_encoding", architecture.graph.log_encoding);
  visit("layout_order", architecture.graph.layout_order);
  visit("extra_features", architecture.graph.extra_features);
  visit("analytic_prior", architecture.graph.analytic_prior);
}

std::string_view head_name(Head head) { return head == Head::kPooled ? "pooled" : "node-costs"; }

template <class Enum>
Enum either(const Json& value, std::string_view (*name)(Enum), Enum first, Enum second) {
  const auto text = value.get<std::string>();
  if (text != name(first) && text != name(second)) refuse_damaged("its header has the unknown value " + value.dump());
  return text == name(first) ? first : second;
}

std::string_view hardware_name(Hardware hardware) { return machine_of(hardware).name; }

std::unique_ptr<Model> read(const Json& header, std::string_view weights) {
  const Json& fields = header.at("architecture");
  Architecture architecture;
  for_each_field(architecture, [&](const char* name, auto& field) { fields.at(name).get_to(field); });
  architecture.graph.hardware = either(fields.at("target"), hardware_name, Hardware::kTpu, Hardware::kCpu);
  architecture.graph.task = either(fields.at("problem"), task_name, Task::kLayout, Task::kTile);
  architecture.head = either(fields.at("head"), head_name, Head::kNodeCosts, Head::kPooled);
  auto model = std::make_unique<NetworkModel>(Network(architecture, std::nullopt));
  load_weights(header, weights, model->network.weights());
  return model;
}

const Kind& kind_of(Task task) { return task == Task::kTile ? tile_kind() : layouts_kind(); }

}  // namespace

const FeatureVersion kVersion{.number = 1, .name = "links", .hash = 0x9f9e8dad7e377d5a, .size = 118, .read = read};

std::string_view task_name(Task task) { return kind_of(task).name; }

Task task_of(const ConfigSet& configs) { return configs.holds(tile_kind()) ? Task::kTile : Task::kLayout; }

const Target& NetworkModel::own_target() const {
  return target_named(hardware_name(network.architecture().graph.hardware));
}

std::vector<const Kind*> NetworkModel::kinds() const { return {&kind_of(network.architecture().graph.task)}; }

std::unique_ptr<Problem> NetworkModel::open(const Program& program, const Target& /*target*/,
                                            const Sections& /*sections*/, const ScorerOptions& options) const {
  return std::make_unique<GraphProblem>(network, program, options);
}

std::string NetworkModel::onnx(size_t number) const {
  if (number > 0) throw Error(ErrorCode::kUsage, "The model has only one network. Leave its number out.");
  return write_onnx(network.trunk(), network.weights(), card.name, card.caveat);
}

std::string NetworkModel::store(Json& header) const {
  const Architecture& architecture = network.architecture();
  Json& fields = header["architecture"] = {{"target", hardware_name(architecture.graph.hardware)},
                                           {"problem", task_name(architecture.graph.task)},
                                           {"head", head_name(architecture.head)}};
  for_each_field(architecture, [&](const char* name, const auto& field) { fields[name] = field; });
  return store_weights(network.weights(), header);
}

}  // namespace hlorank::v1
