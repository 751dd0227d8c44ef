#include "formats/evidence/profiles.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "base/encoding.hpp"
#include "formats/evidence/chrome_trace.hpp"
#include "formats/evidence/op_tables.hpp"
#include "formats/evidence/scan.hpp"
#include "formats/evidence/xplane.hpp"
#include "formats/proto_file.hpp"
#include "formats/sniff.hpp"

namespace hlorank {
namespace {

constexpr std::string_view kProtoSuffix = ".hlo_proto.pb";

size_t end_of_folder(std::string_view path) { return path.find_last_of("/\\") + 1; }
std::string folder_of(const std::string& path) { return path.substr(0, end_of_folder(path)); }

// Another host's share of the same program.
void merge(TimedModule& sum, const TimedModule& more) {
  std::map<std::string, size_t> places;
  for (size_t at = 0; at < sum.ops.size(); ++at) places.emplace(sum.ops[at].name, at);
  for (const TimedOp& op : more.ops) {
    const auto found = places.find(op.name);
    if (found == places.end()) {
      sum.ops.push_back(op);
      continue;
    }
    sum.ops[found->second].self_us += op.self_us;
    sum.ops[found->second].count += op.count;
  }
  sum.runs = sum.runs > 0 && more.runs > 0 ? sum.runs + more.runs : 0;
  sum.span_us = sum.span_us && more.span_us ? std::optional(*sum.span_us + *more.span_us) : std::nullopt;
  sum.unlisted_us += more.unlisted_us;
}

class Profiles final : public Format {
 public:
  bool begin_stream(const std::string& name, std::string_view head, Findings& findings) override {
    if (head != R"({"displa)" && head != R"({"traceE)") return false;
    stream_ = {name, &findings, TraceReader()};
    return true;
  }

  void append(std::string_view bytes) override {
    if (!stream_) return;
    if (!attempt(stream_->file, *stream_->findings, [&] { stream_->reader.append(bytes); })) stream_.reset();
  }

  void end_stream() override {
    if (stream_) keep(stream_->file, *stream_->findings, [&] { return std::move(stream_->reader).finish(); });
    stream_.reset();
  }

  bool read(const InputFile& file, Findings& findings) override {
    const std::string name(file.name());
    if (file.is_binary()) {
      if (looks_like_xspace(file.bytes())) return keep(name, findings, [&] { return read_xspace(file.bytes()); });
      const std::string_view base = without_suffix(file.name(), ".gz").substr(end_of_folder(name));
      if (!findings.options().for_report || !base.ends_with(kProtoSuffix)) return false;
      loose_.push_back({name, {std::string(without_suffix(base, kProtoSuffix)), std::string(file.bytes())}});
      return true;
    }
    const std::string_view json = without_fence(file.text());
    if (looks_like_json(json) && looks_like_trace(json)) {
      return keep(name, findings, [&] {
        TraceReader reader;
        reader.append(json);
        return std::move(reader).finish();
      });
    }
    return looks_like_op_table(json) && keep(name, findings, [&] { return read_op_table(json); });
  }

  // A ranking is better served by any module that has a file of its own.
  void finish(Findings& findings) override {
    const ReadOptions& options = findings.options();
    if (!options.for_report && !options.keep_all && findings.has_match()) return;
    const std::vector<Measured> measured = measured_modules();
    if (measured.empty() && damage_ && options.for_report && (!loose_.empty() || findings.has_match()))
      throw Error(*damage_);
    index_protos();
    for (const auto& [source, timed] : measured) {
      Program program = timed_program(source->recording, *timed, whole_module(*source, *timed));
      if (damage_) program.warnings.push_back(std::string("A damaged file was left out. ") + damage_->what());
      findings.set_file(source->file);
      findings.add(std::move(program), 0);
    }
    if (measured.empty()) add_untimed(findings);
  }

 private:
  struct Source {
    std::string file;
    Recording recording;
  };

  struct Loose {
    std::string file;
    StoredProto proto;
  };

  struct Measured {
    const Source* source;
    TimedModule* timed;
  };

  struct Stream {
    std::string file;
    Findings* findings;
    TraceReader reader;
  };

  // The folder's other files may hold the same run, so damage ends only this one.
  template <class Step>
  bool attempt(const std::string& file, Findings& findings, const Step& step) {
    try {
      step();
      return true;
    } catch (const Error& error) {
      findings.refuse(error);
      if (!damage_) damage_ = in_file(file, error);
      return false;
    }
  }

  template <class Read>
  bool keep(const std::string& file, Findings& findings, const Read& read) {
    if (!attempt(file, findings, [&] { sources_.push_back({file, read()}); })) return true;
    if (sources_.back().recording.modules.empty()) {
      findings.refuse({ErrorCode::kUnsupportedFormat,
                       "This profile has no timed XLA instructions. Run a compiled function inside jax.profiler.trace, "
                       "and wait there for its result with block_until_ready()."});
    }
    return true;
  }

  // Each module of each folder once, from the most detailed kind of file that has it, the slowest first.
  std::vector<Measured> measured_modules() {
    std::ranges::stable_sort(sources_, std::greater(), [](const Source& source) { return source.recording.kind; });
    std::vector<Measured> measured;
    std::map<std::string, size_t> by_label;
    std::map<std::string, ProfileKind> best_kinds;  // By each label that a poorer file may know a module by.
    std::set<std::pair<std::string, double>> totals;
    for (Source& source : sources_) {
      const std::string folder = folder_of(source.file) + '\n';
      for (TimedModule& timed : source.recording.modules) {
        const std::string key = folder + timed.label();
        const auto best = best_kinds.find(key);
        if (best != best_kinds.end() && best->second > source.recording.kind) continue;
        if (!totals.emplace(key, std::round(1000 * timed.total_us())).second) continue;  // A copy of a file.
        for (const TimedModule& alias : {TimedModule{timed.name, timed.id}, {.name = timed.name}, {.id = timed.id}}) {
          best_kinds.emplace(folder + alias.label(), source.recording.kind);
        }
        const auto [entry, is_new] = by_label.try_emplace(key, measured.size());
        is_new ? measured.push_back({&source, &timed}) : merge(*measured[entry->second].timed, timed);
      }
    }
    std::vector<std::pair<double, size_t>> order;
    order.reserve(measured.size());
    for (const Measured& each : measured) order.emplace_back(-each.timed->total_us(), order.size());
    std::ranges::sort(order);
    std::vector<Measured> sorted;
    sorted.reserve(order.size());
    for (const auto& entry : order) sorted.push_back(measured[entry.second]);
    return sorted;
  }

  void index_protos() {
    const auto add = [&](const std::string& file, const StoredProto& proto) {
      const TimedModule named = module_labelled(proto.label);
      const std::string folder = folder_of(file) + '\n';
      if (!protos_.emplace(folder + named.label(), &proto).second) return;
      // A name or an id alone serves only if it is of one module.
      for (const TimedModule& alias : {TimedModule{.name = named.name}, {.id = named.id}}) {
        if (alias.label() == named.label()) continue;
        const auto [entry, is_new] = protos_.emplace(folder + alias.label(), &proto);
        if (!is_new) entry->second = nullptr;
      }
    };
    for (const Source& source : sources_) {
      for (const StoredProto& proto : source.recording.protos) add(source.file, proto);
    }
    for (const Loose& loose : loose_) add(loose.file, loose.proto);
  }

  std::optional<Program> whole_module(const Source& source, const TimedModule& timed) const {
    const auto found = protos_.find(folder_of(source.file) + '\n' + timed.label());
    if (found == protos_.end() || found->second == nullptr) return std::nullopt;
    try {
      return read_hlo_proto(Message(found->second->bytes));
    } catch (const Error&) {
      return std::nullopt;  // The events' own texts and names still serve.
    }
  }

  void add_untimed(Findings& findings) {
    const auto add = [&](const std::string& file, const StoredProto& proto) {
      findings.set_file(file);
      const InputFile input(file, proto.bytes);
      if (read_proto_file(input, findings) || read_damaged_proto(input, findings)) return;
      findings.refuse({ErrorCode::kInvalidInput, "The binary HLO proto is damaged. Dump or download it again."});
    };
    for (const Loose& loose : loose_) add(loose.file, loose.proto);
    if (!loose_.empty()) return;
    for (const Source& source : sources_) {
      for (const StoredProto& proto : source.recording.protos) add(source.file, proto);
    }
    has_no_timings_ = std::ranges::any_of(sources_, [](const Source& each) { return !each.recording.protos.empty(); });
  }

  void complete(Program& program, const std::string& file, std::span<const std::string> /*all_files*/) override {
    if (!has_no_timings_ || std::ranges::find(sources_, file, &Source::file) == sources_.end()) return;
    program.warnings.emplace_back("The profile holds this module, but has no times for its instructions.");
  }

  std::vector<Source> sources_;
  std::vector<Loose> loose_;
  std::map<std::string, const StoredProto*> protos_;
  std::optional<Stream> stream_;
  std::optional<Error> damage_;
  bool has_no_timings_ = false;
};

}  // namespace

std::unique_ptr<Format> profiles_format() { return std::make_unique<Profiles>(); }

}  // namespace hlorank
