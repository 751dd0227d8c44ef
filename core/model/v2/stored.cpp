#include "model/v2/stored.hpp"

#include <nlohmann/json.hpp>

#include "model/model_file.hpp"

namespace hlorank::v2 {
namespace {

double least_weights(const Question& question, const NetSize& size) {
  const double squares = 2 + (static_cast<double>(question.relations) * size.rounds) + (4.0 * size.layers);
  return squares * size.width * size.width * size.members;
}

}  // namespace

std::string store_net(const Net& net, nlohmann::json& fields) {
  fields = {{"width", net.size.width},
            {"rounds", net.size.rounds},
            {"layers", net.size.layers},
            {"members", net.size.members}};
  std::string bytes = store_weights(net.weights, fields);
  fields["bytes"] = bytes.size();
  return bytes;
}

Net read_net(const Question& question, const nlohmann::json& fields, std::string_view& bytes) {
  const NetSize size = {fields.at("width"), fields.at("rounds"), fields.at("layers"), fields.at("members")};
  const size_t length = fields.at("bytes");
  // A header must not make the reader set up more weights than the file has bytes.
  if (least_weights(question, size) > static_cast<double>(bytes.size())) {
    refuse_damaged("it has the wrong number of weights");
  }
  Net net(question, size, std::nullopt);
  load_weights(fields, bytes.substr(0, length), net.weights);
  bytes.remove_prefix(std::min(length, bytes.size()));
  return net;
}

void store_experience(const Experience& experience, nlohmann::json& header) {
  header["lows"] = experience.lows;
  header["highs"] = experience.highs;
  if (experience.error) header["error"] = *experience.error;
}

Experience read_experience(const nlohmann::json& header, size_t features) {
  Experience experience;
  header.at("lows").get_to(experience.lows);
  header.at("highs").get_to(experience.highs);
  if (header.contains("error")) experience.error = header["error"].get<double>();
  if (experience.lows.size() != experience.highs.size() || experience.lows.size() > features) {
    refuse_damaged("its ranges do not fit its features");
  }
  return experience;
}

}  // namespace hlorank::v2
