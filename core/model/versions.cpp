#include <array>

#include "model/model_file.hpp"
#include "model/v1/model.hpp"
#include "model/v2/model.hpp"
#include "model/v3/model.hpp"

namespace hlorank {

std::span<const FeatureVersion* const> feature_versions() {
  static constexpr std::array kVersions{&v1::kVersion, &v2::kVersion, &v3::kVersion};
  return kVersions;
}

}  // namespace hlorank
