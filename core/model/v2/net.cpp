#include "model/v2/net.hpp"

#include <algorithm>
#include <map>
#include <string>

#include "base/error.hpp"
#include "features/v2/flow.hpp"
#include "nn/kernels.hpp"
#include "nn/step_writer.hpp"

namespace hlorank::v2 {

Net::Net(const Question& asked, const NetSize& wanted, std::optional<uint64_t> seed) : question(asked), size(wanted) {
  if (size.width <= 0 || size.width > 512 || size.width % kWidthUnit != 0 || size.rounds < 0 || size.rounds > 16 ||
      size.layers < 0 || size.layers > 16 || size.members < 1 || size.members > 16) {
    throw Error(
        ErrorCode::kUsage,
        "A network's size is out of range: the width must be a multiple of 16, up to 512, and it has at most 16 "
        "rounds, layers and members.");
  }
  std::optional<Random> random(seed);
  StepWriter writer(steps, weights, random, question.features);
  const auto width = static_cast<size_t>(size.width);
  std::vector<int> states(size.members);
  // Steps go by level, so the members take turns.
  const auto extend = [&](const std::string& part, const auto& next) {
    for (size_t member = 0; member < states.size(); ++member) {
      states[member] = next(std::to_string(member) + "." + part, states[member]);
    }
  };
  const auto updated = [&](const std::string& name, int update, int state) {
    return writer.add(
        {.op = Op::kAdd, .input = writer.dense(name + ".update", update, width, false, 0.5), .other = state});
  };
  extend("encode", [&](const std::string& name, int input) {
    const int encoded = writer.dense(name, input, 2 * width, true, 1.5);
    steps.list.back().embedding = writer.parameter(name + ".kinds", kKinds, 2 * width, 0.5);
    return writer.dense(name + ".reduce", encoded, width, false);
  });
  for (int round = 0; round < size.rounds; ++round) {
    std::map<int, int> sent;  // By state.
    extend("round" + std::to_string(round), [&](const std::string& name, int state) {
      sent[state] = writer.dense(name + ".messages", writer.norm(state), question.relations * width, false, 0.6, false);
      return state;
    });
    extend("round" + std::to_string(round), [&](const std::string& name, int state) {
      const int bias = writer.parameter(name + ".bias", 1, width, 0);
      return updated(name, writer.add({.op = Op::kMessage, .columns = width, .input = sent[state], .bias = bias}),
                     state);
    });
  }
  for (int layer = 0; layer < size.layers; ++layer) {
    extend("layer" + std::to_string(layer), [&](const std::string& name, int state) {
      return updated(name, writer.dense(name + ".hidden", writer.norm(state), 2 * width, true, 1.4), state);
    });
  }
  extend("output", [&](const std::string& name, int state) {
    return writer.dense(name, writer.norm(state), question.outputs, false, 0);
  });
  int sum = states[0];
  for (const int state : std::span(states).subspan(1)) sum = writer.add({.op = Op::kAdd, .input = state, .other = sum});
  if (question.gives_factors) writer.add({.op = Op::kBoundedExp, .input = sum});
}

Net averaged(std::span<const Net> members) {
  NetSize size = members[0].size;
  size.members = static_cast<int>(members.size());
  Net net(members[0].question, size, std::nullopt);
  for (const Parameter& parameter : net.weights.parameters) {
    const Weights& own = members[std::stoul(parameter.name)].weights;
    const std::string name = "0" + parameter.name.substr(parameter.name.find('.'));
    const float* values = own.values.data() + std::ranges::find(own.parameters, name, &Parameter::name)->offset;
    const float share = name.starts_with("0.output") ? 1.0F / static_cast<float>(size.members) : 1;
    for (size_t place = 0; place < parameter.size(); ++place)
      net.weights.values[parameter.offset + place] = share * values[place];
  }
  return net;
}

}  // namespace hlorank::v2
