#include "model/v2/model.hpp"

#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "model/onnx.hpp"
#include "model/v2/problem.hpp"
#include "model/v2/stored.hpp"
#include "model/v2/tiled_problem.hpp"
#include "spaces/arguments.hpp"
#include "spaces/layouts.hpp"
#include "spaces/tile.hpp"

namespace hlorank::v2 {
namespace {

using Json = nlohmann::json;

std::unique_ptr<Model> read(const Json& header, std::string_view bytes) {
  auto model = std::make_unique<CompilerModel>();
  for (const Stage& stage : kStages) {
    const auto fields = header.at("networks").find(stage.name);
    if (fields == header.at("networks").end()) continue;
    model->nets.*stage.net = read_net(stage.question, *fields, bytes);
  }
  if (!bytes.empty()) refuse_damaged("it has more weights than its networks");
  model->nets.experience = read_experience(header, kKernelFeatures);
  return model;
}

}  // namespace

const FeatureVersion kVersion{.number = 2,
                              .name = "compiler",
                              .hash = 0x0d2ac2472fb35b62ULL,
                              .size = kLayoutFeatures + kFusionFeatures + kKernelFeatures,
                              .read = read};

std::vector<const hlorank::Kind*> CompilerModel::kinds() const { return {&layouts_kind(), &arguments_kind()}; }

std::unique_ptr<Problem> CompilerModel::open(const Program& program, const Target& target, const Sections& sections,
                                             const ScorerOptions& options) const {
  if (section_of(sections, tiles_kind()) != nullptr) {
    return std::make_unique<TiledProblem>(nets, program, *target.chip, sections, options.hands_out_plans);
  }
  return std::make_unique<CompilerProblem>(nets, program, *target.chip, sections, options.hands_out_plans);
}

std::string CompilerModel::onnx(size_t network) const {
  if (network >= kStages.size() || !(nets.*kStages[network].net)) {
    throw Error(ErrorCode::kUsage, "The model has no network " + std::to_string(network) +
                                       ". Number 0 is for layouts, 1 for fusion and 2 for kernels, where it has them.");
  }
  const Net& net = *(nets.*kStages[network].net);
  return write_onnx(net.steps, net.weights, card.name, card.caveat);
}

std::string CompilerModel::store(Json& header) const {
  store_experience(nets.experience, header);
  Json& networks = header["networks"] = Json::object();
  std::string bytes;
  for (const Stage& stage : kStages) {
    const std::optional<Net>& net = nets.*stage.net;
    if (net) bytes += store_net(*net, networks[stage.name]);
  }
  return bytes;
}

}  // namespace hlorank::v2
