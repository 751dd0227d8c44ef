#include "plan/planner.hpp"

#include <algorithm>
#include <bit>
#include <stdexcept>
#include <utility>

#include "base/hash.hpp"

namespace hlorank {
namespace {

constexpr size_t kLastLevelAllowance = 8;
constexpr size_t kTablesPerLevel = 1024;
constexpr size_t kBits = 64;
constexpr uint32_t kNoState = UINT32_MAX;

uint32_t bit_of(Slot slot) { return 1U << (slot.part - Slot::kWhole); }

void add_words(std::vector<uint64_t>& present, size_t configs) {
  present.insert(present.end(), configs / kBits, UINT64_MAX);
  if (configs % kBits != 0) present.push_back((uint64_t{1} << (configs % kBits)) - 1);
}

// The id that more than half have, if there is one.
uint32_t majority(std::span<const uint32_t> ids) {
  uint32_t leader = 0;
  int lead = 0;
  for (const uint32_t id : ids) {
    leader = lead == 0 ? id : leader;
    lead += id == leader ? 1 : -1;
  }
  return leader;
}

// Of 64 ids. It goes by halves, which the compiler can turn into vector code.
uint64_t bits_of_others(const uint32_t* ids, uint32_t usual) {
  std::array<uint32_t, 2> halves{};
  for (uint32_t& half : halves) {
#pragma GCC unroll 32
    for (uint32_t bit = 0; bit < 32; ++bit) half |= *ids++ != usual ? 1U << bit : 0;
  }
  return halves[0] | (uint64_t{halves[1]} << 32);
}

uint64_t hash_of_floats(std::span<const float> values, uint64_t seed) {
  uint64_t hash = mix_bits(seed);
  for (const float value : values)
    hash = std::rotl((hash + std::bit_cast<uint32_t>(value) + 1) * 0x9e3779b97f4a7c15ULL, 29);
  return mix_bits(hash);
}

float* add_row(Matrix& matrix) {
  matrix.values.resize(++matrix.rows * matrix.columns);
  return matrix.row(matrix.rows - 1);
}

}  // namespace

StatePlanner::StatePlanner(const Graph& graph, int rounds, const PlanOptions& options)
    : graph_(graph),
      options_(options),
      lists_all_(options.by_node || !options.share),
      tables_(rounds + 1, std::vector<StateTable>(kTablesPerLevel)),
      terms_(0, graph.term_count()),
      origins_(rounds + 1),
      place_(graph.nodes.size()) {
  if (!options.by_node) options_.reference = {};
  plan_.features.columns = graph.feature_count();
  plan_.rounds.resize(rounds);
  plan_.known.resize(rounds + 1);
}

bool StatePlanner::advance(const Segment& segment, Batch batch, size_t max_rows) {
  if (batch.indices.empty() || batch.indices.size() > kMaxPlanConfigs) {
    throw std::length_error("A plan's batch is out of range.");
  }
  const size_t last = plan_.rounds.size();
  for (size_t level = 0; level <= last; ++level) plan_.known[level] += plan_.states(level);
  plan_.configs = batch.indices.size();
  plan_.opcodes.clear();
  plan_.features.values.clear();
  plan_.features.rows = 0;
  for (Round& round : plan_.rounds) {
    for (std::vector<uint32_t>* list : {&round.self, &round.sources}) list->clear();
    round.weights.clear();
    round.offsets.resize(1);
  }

  present_.clear();
  add_words(present_, options_.reference.indices.size());
  reference_words_ = present_.size();
  add_words(present_, batch.indices.size());
  for (uint32_t place = 0; place < segment.nodes.size(); ++place) place_[segment.nodes[place]] = place;
  list_slots(segment, batch);

  size_t rows_below = 0;
  for (size_t level = 0; level <= last; ++level) {
    const size_t count = segment.within[last - level];
    const auto rows = [&] { return plan_.known[level] + plan_.states(level); };
    begin_level(count);
    for (size_t turn = 0; turn < segment.nodes.size(); ++turn) {
      const size_t place = lists_all_ ? turn : segment.by_class[turn];
      if (place >= count) continue;
      const uint32_t node = segment.nodes[place];
      senders_.clear();
      level == 0 ? add_senders(graph_.nodes[node]) : add_senders(node);
      combine(level, node);
      if (options_.by_node && level > 0) add_shares(place, plan_.rounds[level - 1]);
      if ((level == last && level > 0 ? rows() / kLastLevelAllowance : rows_below + rows()) > max_rows) {
        return false;
      }
    }
    rows_below += rows();
  }
  add_readout(segment);
  return true;
}

void StatePlanner::begin_level(size_t entries) {
  std::swap(below_, level_);
  level_.entries.resize(entries);
  level_.picks.resize(entries * present_.size());
  level_.used = 0;
}

// For one more entry.
void StatePlanner::make_room() {
  const size_t needed = level_.used + (kBits * present_.size());
  if (level_.states.size() < needed) level_.states.resize(needed + (needed / 2));
}

// Below level 0 lie the slots, whose states are their contents.
void StatePlanner::list_slots(const Segment& segment, Batch batch) {
  columns_.resize(batch.set->columns());
  for (const uint32_t column : used_columns_) columns_[column] = {};
  used_columns_.clear();
  for (const uint32_t node : segment.nodes) {
    for (const Slot slot : graph_.nodes[node].slots) {
      if (slot.column < 0) continue;
      if (columns_[slot.column].parts == 0) used_columns_.push_back(slot.column);
      columns_[slot.column].parts |= bit_of(slot);
    }
  }
  uint32_t entries = 0;
  for (const uint32_t column : used_columns_) {
    columns_[column].first = std::exchange(entries, entries + std::popcount(columns_[column].parts));
  }
  begin_level(entries);
  ids_.resize(kBits * present_.size());
  for (const uint32_t column : used_columns_) list_column(column, batch);
}

void StatePlanner::list_column(uint32_t column, Batch batch) {
  const Batch& reference = options_.reference;
  const size_t words = present_.size();
  const std::span<uint32_t> own_ids = std::span(ids_).subspan(kBits * reference_words_, batch.indices.size());
  if (reference_words_ > 0) reference.set->gather_ids(column, reference.indices, ids_.data());
  batch.set->gather_ids(column, batch.indices, own_ids.data());
  const uint32_t usual_id = majority(own_ids.first(std::min<size_t>(own_ids.size(), 16)));

  // The last part's words hold the configs with another choice, until its own turn.
  size_t entry = columns_[column].first;
  uint64_t* const others = &level_.picks[(entry + std::popcount(columns_[column].parts) - 1) * words];
  for (size_t word = 0; word < words; ++word) {
    others[word] =
        present_[word] & (word < reference_words_ ? UINT64_MAX : bits_of_others(&ids_[kBits * word], usual_id));
  }

  // Most columns have few choices, and each is then looked up once.
  std::array<uint32_t, 256> known;  // NOLINT(*-member-init)
  const size_t known_ids = std::min({known.size(), batch.set->choice_count(column), own_ids.size()});
  for (uint32_t parts = columns_[column].parts; parts != 0; parts &= parts - 1, ++entry) {
    const Slot slot{static_cast<int>(column), std::countr_zero(parts) + Slot::kWhole};
    const auto value_of = [&](const ConfigSet& set, uint32_t id) {
      return value_number(slot.in(set.choice_with_id(column, id)));
    };
    for (uint32_t id = 0; id < known_ids; ++id) known[id] = value_of(*batch.set, id);
    const uint32_t usual = value_of(*batch.set, usual_id);
    make_room();
    uint32_t* const states = level_.states.data();
    const uint32_t begin = level_.used;
    uint32_t end = begin;
    for (size_t word = 0; word < words; ++word) {
      const bool is_reference = word < reference_words_;
      const uint32_t* const ids = &ids_[kBits * word];
      uint64_t picks = 0;
      for (uint64_t bits = others[word]; bits != 0; bits &= bits - 1) {
        const int bit = std::countr_zero(bits);
        const uint32_t id = ids[bit];
        const uint32_t value =
            id < known_ids && !is_reference ? known[id] : value_of(is_reference ? *reference.set : *batch.set, id);
        states[end] = value;
        end += static_cast<uint32_t>(value != usual);
        picks |= static_cast<uint64_t>(value != usual) << bit;
      }
      level_.picks[(entry * words) + word] = picks;
    }
    level_.entries[entry] = {usual, begin, level_.used = end};
  }
}

uint32_t StatePlanner::value_number(ChoiceView value) {
  if (is_blank(value)) return 0;
  value_table_.reserve(1);
  return value_table_.find_or_add(hash_of(value), [&] {
    values_.push_back(choice_of(value));
    return static_cast<uint32_t>(values_.size() - 1);
  });
}

inline void StatePlanner::add_sender(size_t entry, size_t position, uint32_t role, float weight) {
  const size_t place = (Round::kRoles * position) + role;
  while (factors_.size() <= place) factors_.push_back(mix_bits(~uint64_t{factors_.size()}) | 1U);
  const Level::Entry& own = below_.entries[entry];
  senders_.push_back({factors_[place], &below_.picks[entry * present_.size()], below_.states.data() + own.begin,
                      own.usual, role, weight});
}

// A slot's role is its place in the node.
void StatePlanner::add_senders(const Node& node) {
  for (uint32_t role = 0; role < kSlotsPerNode; ++role) {
    const Slot slot = node.slots[role];
    if (slot.column < 0) continue;
    const ColumnUse& use = columns_[slot.column];
    add_sender(use.first + std::popcount(use.parts & (bit_of(slot) - 1)), 0, role, 1);
  }
}

void StatePlanner::add_senders(uint32_t node) {
  add_sender(place_[node], 0, 0, 1);
  for (uint32_t role = 1; const Neighbours* side : {&graph_.inputs, &graph_.outputs}) {
    const auto heard = side->of(node);
    const float weight = 1 / static_cast<float>(heard.size());
    for (size_t position = 0; position < heard.size(); ++position) {
      add_sender(place_[heard[position]], position, role, weight);
    }
    ++role;
  }
}

// A state's hash is a sum over its senders, so a config costs only as much as it differs from the usual.
void StatePlanner::combine(size_t level, uint32_t node) {
  const uint32_t node_class = graph_.nodes[node].node_class;
  const size_t words = present_.size();
  const std::span<Sender> senders = senders_;
  StateTable& table = tables_[level][node_class % kTablesPerLevel];
  // A blank slot counts as much as none, but a silent sender does not.
  uint64_t usual_hash = hash_with(0, level > 0 && options_.by_node ? node : node_class);
  for (const Sender& sender : senders) usual_hash += (uint64_t{sender.usual} + (level > 0 ? 1 : 0)) * sender.factor;
  const auto state_at = [&](uint64_t hash, uint64_t bit) {
    return table.find_or_add(hash,
                             [&] { return level == 0 ? add_first_state(node_class, bit) : add_state(level, bit); });
  };

  // Where every config differs in something, the first one's state stands in for the usual.
  uint32_t usual = kNoState;
  for (size_t word = 0; word < words && !lists_all_ && usual == kNoState; ++word) {
    uint64_t plain = present_[word];
    for (const Sender& sender : senders) plain &= ~sender.picks[word];
    if (plain == 0) continue;
    table.reserve(1);
    usual = state_at(usual_hash, 0);
  }

  make_room();
  const size_t place = place_[node];
  uint32_t* const first = level_.states.data();
  uint32_t* next = first + level_.used;
  uint64_t* const changes = changes_.data();
  const bool shares = options_.share;
  for (size_t word = 0; word < words; ++word) {
    uint64_t listed = lists_all_ ? present_[word] : 0;
    for (Sender& sender : senders) {
      const uint64_t factor = sender.factor;
      const uint64_t own_usual = sender.usual;
      const uint32_t* state = sender.of_word = sender.next;
      listed |= sender.word = sender.picks[word];
      for (uint64_t bits = sender.word; bits != 0; bits &= bits - 1) {
        changes[std::countr_zero(bits)] += (*state++ - own_usual) * factor;
      }
      sender.next = state;
    }
    table.reserve(std::popcount(listed));
    uint64_t picks = 0;
    for (; listed != 0; listed &= listed - 1) {
      const uint64_t bit = listed & -listed;
      const uint64_t hash = usual_hash + std::exchange(changes[std::countr_zero(listed)], 0);
      const uint32_t state = shares ? state_at(hash, bit) : add_unshared(level, node_class, table, hash, bit);
      if (usual == kNoState) usual = state;
      if (state == usual) continue;
      *next++ = state;
      picks |= bit;
    }
    level_.picks[(place * words) + word] = picks;
  }
  const uint32_t begin = std::exchange(level_.used, static_cast<uint32_t>(next - first));
  level_.entries[place] = {usual, begin, level_.used};
}

uint32_t StatePlanner::add_first_state(uint32_t node_class, uint64_t bit) {
  SlotValues values;
  for (const Sender& sender : senders_) values[sender.role] = values_[sender.state_at(bit)];
  float* const features = add_row(plan_.features);
  float* const terms = add_row(terms_);
  graph_.describe(node_class, values, features, terms);
  const uint32_t opcode = graph_.opcode_row(node_class);
  const auto fresh = static_cast<uint32_t>(terms_.rows - 1);

  // Features show little of a layout's major dimensions, so many pins come to the same. Every level above gains by
  // that.
  const uint64_t hash =
      hash_of_floats({features, plan_.features.columns}, hash_of_floats({terms, terms_.columns}, opcode));
  row_table_.reserve(1);
  const uint32_t state = lists_all_ ? fresh : row_table_.find_or_add(hash, [&] { return fresh; });
  if (state == fresh) {
    plan_.opcodes.push_back(opcode);
  } else {
    for (Matrix* matrix : {&plan_.features, &terms_}) matrix->values.resize(--matrix->rows * matrix->columns);
  }
  return state;
}

uint32_t StatePlanner::add_state(size_t level, uint64_t bit) {
  Round& round = plan_.rounds[level - 1];
  for (const Sender& sender : senders_) {
    round.sources.push_back((Round::kRoles * sender.state_at(bit)) + sender.role);
    round.weights.push_back(sender.weight);
  }
  round.self.push_back(round.sources[round.offsets.back()] / Round::kRoles);
  round.offsets.push_back(static_cast<uint32_t>(round.sources.size()));
  return static_cast<uint32_t>(plan_.known[level] + round.states() - 1);
}

// Even so, equal features are worked out once.
uint32_t StatePlanner::add_unshared(size_t level, uint32_t node_class, StateTable& table, uint64_t hash, uint64_t bit) {
  if (level > 0) return add_state(level, bit);
  const auto state = static_cast<uint32_t>(terms_.rows);
  const uint32_t equal = table.find_or_add(hash, [&] { return add_first_state(node_class, bit); });
  if (equal == state) return state;
  plan_.opcodes.push_back(graph_.opcode_row(node_class));
  for (Matrix* matrix : {&plan_.features, &terms_}) {
    float* const row = add_row(*matrix);
    std::copy_n(matrix->row(equal), matrix->columns, row);
  }
  return state;
}

void StatePlanner::add_shares(size_t place, Round& round) const {
  const Level::Entry& own = level_.entries[place];
  const size_t first = round.shares.size();
  round.node_offsets.push_back(static_cast<uint32_t>(round.states()));
  round.shares.resize(round.states());
  const size_t count = reference_words_ > 0 ? options_.reference.indices.size() : plan_.configs;
  size_t listed = 0;
  for (size_t word = 0; word * kBits < count; ++word) {
    listed += std::popcount(level_.picks[(place * present_.size()) + word]);
  }
  round.shares[own.usual] = static_cast<float>(count - listed);
  for (const uint32_t state : std::span(level_.states).subspan(own.begin, listed)) round.shares[state] += 1;
  for (float& share : std::span(round.shares).subspan(first)) share /= static_cast<float>(count);
}

void StatePlanner::add_readout(const Segment& segment) {
  const size_t last = plan_.rounds.size();
  origins_[last].clear();
  for (size_t level = 1; level <= last; ++level) {
    for (const uint32_t self : plan_.rounds[level - 1].self) {
      origins_[level].push_back(level == 1 ? self : origins_[level - 1][self]);
    }
  }
  Readout& readout = plan_.readout;
  readout.terms = Matrix(plan_.states(last), terms_.columns);
  float* term = readout.terms.values.data();
  for (size_t state = 0; state < readout.terms.rows; ++state) {
    const float* const from = terms_.row(last == 0 ? plan_.known[0] + state : origins_[last][state]);
    for (size_t column = 0; column < terms_.columns; ++column) *term++ = from[column];
  }

  readout.entries.resize(segment.own_count());
  for (size_t place = 0; place < readout.entries.size(); ++place) {
    const Level::Entry& own = level_.entries[place];
    const std::span<const uint64_t> picks = std::span(level_.picks).subspan(place * present_.size(), present_.size());
    size_t begin = own.begin;
    for (const uint64_t word : picks.first(reference_words_)) begin += std::popcount(word);
    Readout::Entry& entry = readout.entries[place];
    entry.node = segment.nodes[place];
    entry.executions = graph_.nodes[entry.node].executions;
    entry.usual = own.usual;
    entry.states.assign(level_.states.data() + begin, level_.states.data() + own.end);
    entry.picks.clear();
    if (!entry.states.empty()) entry.picks.assign(picks.data() + reference_words_, picks.data() + picks.size());
  }
}

}  // namespace hlorank
