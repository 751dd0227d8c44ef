#include "tune/explain.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "base/sort.hpp"
#include "tune/like_changes.hpp"

namespace hlorank {
namespace {

constexpr double kLeastChange = 1e-6;
constexpr size_t kMostWeighed = 32;  // Each takes a score of its own.

auto key_of(const Copy& copy) { return std::tuple(copy.from, copy.to, copy.port, copy.from_layout, copy.to_layout); }

// Each copy goes on one edge: its own, else one beside it that the model marked, else a new one. That of a copy within
// an instruction is a loop.
void place_copies(const std::vector<Copy>& copies, GraphView& view) {
  std::map<int, size_t> vertices;
  for (size_t place = 0; place < view.nodes.size(); ++place) vertices[view.nodes[place].instruction] = place;
  const auto vertex_of = [&](int instruction) {
    const auto [found, is_new] = vertices.try_emplace(instruction, view.nodes.size());
    if (is_new) view.nodes.push_back({instruction});
    return found->second;
  };
  constexpr int kAny = -1;
  std::map<std::pair<int, int>, size_t> edges;
  for (size_t place = 0; place < view.edges.size(); ++place) {
    const int from = view.nodes[view.edges[place].from].instruction;
    const int to = view.nodes[view.edges[place].to].instruction;
    edges[{from, to}] = place;
    if (std::exchange(view.edges[place].copy_bytes, 0) > 0) edges[{from, kAny}] = edges[{kAny, to}] = place;
  }
  for (const Copy& copy : copies) {
    auto edge = edges.find({copy.from, copy.to});
    if (edge == edges.end() && !vertices.contains(copy.from)) edge = edges.find({kAny, copy.to});
    if (edge == edges.end() && !vertices.contains(copy.to)) edge = edges.find({copy.from, kAny});
    if (edge == edges.end()) {
      edge = edges.try_emplace({copy.from, copy.to}, view.edges.size()).first;
      view.edges.push_back({vertex_of(copy.from), vertex_of(copy.to)});
    }
    view.edges[edge->second].copy_bytes += copy.bytes;
  }
}

std::vector<Advice> advice_for(Ranking& ranking, ConfigRef config, double score) {
  const std::unique_ptr<Guide> guide = ranking.problem().guide();
  const auto stake = [&](const Advice& advice) {
    return !ranking.problem().scores(*advice.section.kind)
               ? 0
               : guide->stake({advice.changes[0].slot}) * std::ssize(advice.changes);
  };
  const auto class_of = [&](size_t column) {
    return ranking.problem().scores(*section_with(ranking.sections(), column).kind) ? guide->class_of(column) : column;
  };
  std::vector<Advice> list;
  for (std::vector<Alteration>& changes : like_changes(ranking.program(), config, class_of)) {
    list.push_back({section_with(ranking.sections(), changes[0].slot.column), std::move(changes)});
  }
  sort_stably(list, std::greater(), stake);
  for (Advice& advice : std::span(list).first(std::min(list.size(), kMostWeighed))) {
    if (!ranking.problem().scores(*advice.section.kind)) continue;
    advice.changes[0].text += ranking.problem().remark(config, advice.changes[0].slot);
    Config rest = config.set->config(config.index);
    for (const Alteration& change : advice.changes) rest = without(std::move(rest), change.slot);
    ConfigSet alone(ranking.sections());
    advice.gain = ranking.score({&alone, alone.add(rest)}) - score;
  }
  sort_stably(list, std::greater(), &Advice::gain);
  return list;
}

}  // namespace

Explanation explain(Ranking& ranking, ConfigRef config, ConfigRef against) {
  Explanation result{.score = ranking.score(config), .against_score = ranking.score(against)};
  Breakdown other = ranking.break_down(against);
  Breakdown own = ranking.break_down(config);
  result.warnings = std::move(own.warnings);
  result.advice = advice_for(ranking, config, result.score);

  for (const auto& entry : other.costs) own.costs.try_emplace(entry.first);
  for (const auto& [instruction, cost] : own.costs) {
    const double before = other.costs[instruction];
    if (std::abs(cost - before) > kLeastChange) result.instructions.push_back({instruction, cost, before});
  }
  sort_stably(result.instructions, {},
              [](const InstructionChange& change) { return -std::abs(change.cost - change.against_cost); });

  std::set<decltype(key_of({}))> other_copies;
  for (const Copy& copy : other.copies) other_copies.insert(key_of(copy));
  result.copies = std::move(own.copies);
  for (Copy& copy : result.copies) copy.added = !other_copies.contains(key_of(copy));
  for (const Copy& copy : result.copies) other_copies.erase(key_of(copy));
  std::ranges::copy_if(other.copies, std::back_inserter(result.removed_copies),
                       [&](const Copy& copy) { return other_copies.contains(key_of(copy)); });
  for (std::vector<Copy>* copies : {&result.copies, &result.removed_copies}) {
    sort_stably(*copies, {}, [](const Copy& copy) { return -copy.bytes * copy.executions; });
  }

  result.padding = std::move(own.padding);
  sort_stably(result.padding, {}, [](const PaddedTensor& entry) { return entry.bytes - entry.padded_bytes; });
  return result;
}

GraphView graph_view(Ranking& ranking, ConfigRef config) {
  Breakdown breakdown = ranking.break_down(config);
  GraphView view = ranking.problem().view(config);
  place_copies(breakdown.copies, view);
  for (GraphView::Vertex& vertex : view.nodes) vertex.cost = breakdown.costs[vertex.instruction];
  return view;
}

}  // namespace hlorank
