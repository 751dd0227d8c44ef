#include "model/v2/parts.hpp"

#include "base/hash.hpp"
#include "model/v2/choices.hpp"

namespace hlorank::v2 {

PieceTimes Workshop::time(const Piece& piece, std::span<const Seat> seats, ConfigRef config) {
  Choices choices;
  for (const Seat& seat : seats) {
    const size_t first = choices.pins.size();
    add_choice(program, config, seat.column, choices);
    for (Choices::Pin& pin : std::span(choices.pins).subspan(first)) pin.instruction = seat.site;
  }
  const Forecast made = compiler.run(piece.lowered, choices);
  values_forecast += piece.lowered.flow.size();

  PieceTimes times{.time_us = made.time_us()};
  for (size_t kernel = 0; kernel < made.kernels.size(); ++kernel) {
    times.by_site.emplace_back(owner_of(made.copied.flow, made.kernels[kernel]).site, made.times_us[kernel]);
  }
  for (const Value& result : std::span(made.simplified.flow.values).last(piece.outputs)) {
    times.outputs.push_back(result.layout);
  }
  return times;
}

void add_times(const PieceTimes& times, std::span<const int> sources, float factor, float* node_costs) {
  for (const auto& [site, time_us] : times.by_site) {
    node_costs[sources[site]] += factor * time_us;
  }
}

uint64_t hash_with_choices(uint64_t hash, std::span<const Seat> seats, ConfigRef config) {
  for (const Seat& seat : seats) {
    const ChoiceView choice = seat.column < config.set->columns() ? config.choice(seat.column) : ChoiceView();
    hash = hash_with(hash, (uint64_t{choice.size()} << 32) | static_cast<uint64_t>(seat.site));
    for (const uint64_t word : choice) hash = hash_with(hash, word);
  }
  return hash;
}

}  // namespace hlorank::v2
