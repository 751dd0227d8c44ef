#include "model/v3/model.hpp"

#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "model/onnx.hpp"
#include "model/v2/stored.hpp"
#include "model/v3/problem.hpp"
#include "spaces/arguments.hpp"
#include "spaces/layouts.hpp"

namespace hlorank::v3 {
namespace {

std::unique_ptr<Model> read(const nlohmann::json& header, std::string_view bytes) {
  auto model = std::make_unique<CpuModel>(v2::read_net(kKernelQuestion, header.at("network"), bytes));
  if (!bytes.empty()) refuse_damaged("it has more weights than its network");
  model->experience = v2::read_experience(header, kKernelFeatures);
  return model;
}

}  // namespace

const FeatureVersion kVersion{
    .number = 3, .name = "cpu kernels", .hash = 0x563511796d139617ULL, .size = kKernelFeatures, .read = read};

std::vector<const hlorank::Kind*> CpuModel::kinds() const { return {&layouts_kind(), &arguments_kind()}; }

std::unique_ptr<Problem> CpuModel::open(const Program& program, const Target& /*target*/, const Sections& sections,
                                        const ScorerOptions& /*options*/) const {
  return std::make_unique<CpuProblem>(net, experience, program, sections);
}

std::string CpuModel::onnx(size_t network) const {
  if (network > 0) throw Error(ErrorCode::kUsage, "The model has only network 0, for the times of kernels.");
  return write_onnx(net.steps, net.weights, card.name, card.caveat);
}

std::string CpuModel::store(nlohmann::json& header) const {
  v2::store_experience(experience, header);
  return v2::store_net(net, header["network"]);
}

}  // namespace hlorank::v3
