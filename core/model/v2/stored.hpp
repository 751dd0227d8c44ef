#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

#include "model/v2/experience.hpp"
#include "model/v2/net.hpp"

// The parts of a model file that feature versions 2 and 3 share.
namespace hlorank::v2 {

std::string store_net(const Net& net, nlohmann::json& fields);
Net read_net(const Question& question, const nlohmann::json& fields, std::string_view& bytes);  // It takes its bytes.

void store_experience(const Experience& experience, nlohmann::json& header);
Experience read_experience(const nlohmann::json& header, size_t features);

}  // namespace hlorank::v2
