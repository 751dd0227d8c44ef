#include "trainer/checkpoint.hpp"

#include <zlib.h>

#include <algorithm>
#include <bit>
#include <type_traits>

#include "base/error.hpp"

namespace hlorank {
namespace {

static_assert(std::endian::native == std::endian::little, "Checkpoints hold numbers as they are in memory.");

// The file: this line, a 32-bit version, the fields in the order of `visit`, history entries, and a CRC-32 of it all.
constexpr std::string_view kMagic = "hlorank checkpoint\n";
constexpr uint32_t kVersion = 1;

uint32_t crc_of(std::string_view bytes, uint32_t before = 0) {
  return bytes.empty() ? before : crc32_z(before, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

template <class T>
concept Number = std::is_arithmetic_v<T> || std::is_enum_v<T>;

struct Writer {
  std::string bytes;

  template <class... Fields>
  void operator()(const Fields&... fields) {
    (put(fields), ...);
  }
  void put(Number auto value) { bytes.append(reinterpret_cast<const char*>(&value), sizeof value); }
  void put(const CurvePoint& point) {
    (*this)(point.step, point.seconds, point.loss, uint8_t{point.tau.has_value()}, point.tau.value_or(0));
  }
  template <class T>
  void put(const std::vector<T>& values) {
    put(uint64_t{values.size()});
    for (const T& value : values) put(value);
  }
};

struct Reader {
  std::string_view bytes;
  const std::string& name;

  [[noreturn]] void fail(const std::string& fault) const {
    throw Error(ErrorCode::kInvalidInput,
                name + " " + fault + ". Delete it, or pass --restart, to train from the start.");
  }
  template <class... Fields>
  void operator()(Fields&... fields) {
    (get(fields), ...);
  }
  void get(Number auto& value) {
    if (bytes.size() < sizeof value) fail("is cut short");
    bytes.remove_prefix(bytes.copy(reinterpret_cast<char*>(&value), sizeof value));
  }
  void get(CurvePoint& point) {
    uint8_t has_tau = 0;
    double tau = 0;
    (*this)(point.step, point.seconds, point.loss, has_tau, tau);
    if (has_tau != 0) point.tau = tau;
  }
  template <class T>
  void get(std::vector<T>& values) {
    uint64_t size = 0;
    get(size);
    if (size > bytes.size()) fail("is cut short");
    values.resize(size);
    for (T& value : values) get(value);
  }
};

void visit(auto& state, auto& archive) {
  archive(state.fingerprint, state.step, state.configs_trained, state.seconds, state.loss_sum, state.curve,
          state.kept_point, state.kept, state.weights, state.optimizer.steps, state.optimizer.mean,
          state.optimizer.square, state.optimizer.average);
}

void visit_entry(auto& key, auto& entry, auto& archive) {
  archive(key.batch, key.segment, entry.step, entry.sums.rows, entry.sums.columns, entry.sums.values);
}

}  // namespace

uint64_t fingerprint_of(const Dataset& data, const TrainOptions& options, std::string_view first_model) {
  const auto& [ranking, scale, relative, regression] = options.loss;
  const auto& [rate, decay, warm_up, average] = options.optimizer;
  const auto& [nodes, cut, trained, history_mb, history_age, visit_steps, dropout, head_steps] = options.segments;
  Writer settings{std::string(first_model)};
  settings(options.steps, options.steps > 0 ? 0 : options.max_seconds, options.seed, options.graphs_per_step,
           options.configs_per_graph, options.clip, options.checks, ranking, scale, relative, regression, rate, decay,
           warm_up, average, nodes, cut, trained, history_mb, history_age, visit_steps, dropout, head_steps,
           data.train.size());

  uint32_t of_data = 0;
  for (const std::vector<Example>* examples : {&data.train, &data.valid}) {
    for (const Example& example : *examples) {
      Writer writer;
      writer(example.weight, example.graph.nodes.size(), example.configs.columns(), example.log_runtimes);
      of_data = crc_of(writer.bytes, of_data);
    }
  }
  return uint64_t{crc_of(settings.bytes)} << 32 | of_data;
}

std::string encode_history(const HistoryTable& history) {
  Writer writer;
  for (const auto& [key, entry] : history.entries()) visit_entry(key, entry, writer);
  return std::move(writer.bytes);
}

std::string write_checkpoint(const RunState& state, std::span<const std::string> histories) {
  Writer writer{std::string(kMagic)};
  writer(kVersion);
  visit(state, writer);
  for (const std::string& history : histories) writer.bytes += history;
  writer(crc_of(writer.bytes));
  return std::move(writer.bytes);
}

Checkpoint read_checkpoint(std::string_view bytes, const std::string& name) {
  Reader reader{bytes, name};
  if (!bytes.starts_with(kMagic)) reader.fail("is not a checkpoint");
  reader.bytes.remove_prefix(kMagic.size());
  uint32_t version = 0;
  reader(version);
  if (version != kVersion)
    reader.fail("is a checkpoint of version " + std::to_string(version) + ", which is unknown here");

  uint32_t crc = 0;
  Reader{reader.bytes.substr(reader.bytes.size() - std::min(sizeof crc, reader.bytes.size())), name}(crc);
  if (crc != crc_of(bytes.substr(0, bytes.size() - sizeof crc))) reader.fail("is damaged");
  reader.bytes.remove_suffix(sizeof crc);

  Checkpoint checkpoint;
  visit(checkpoint.state, reader);
  while (!reader.bytes.empty()) {
    auto& [key, entry] = checkpoint.history.emplace_back();
    visit_entry(key, entry, reader);
  }
  return checkpoint;
}

}  // namespace hlorank
