// Turns the events of each kind of device into self times.
#include <algorithm>
#include <deque>
#include <set>
#include <utility>

#include "base/error.hpp"
#include "formats/evidence/event_log.hpp"
#include "formats/evidence/scan.hpp"
#include "formats/sniff.hpp"
#include "ir/limits.hpp"

namespace hlorank {
namespace {

using Event = EventLog::Event;
using Line = EventLog::Line;

double duration_of(const Event& event) { return event.end_ps - event.start_ps; }

// An event that encloses another comes before it. A profiler mostly writes them so.
void sort_events(Line& events) {
  const auto before = [](const Event& a, const Event& b) {
    return a.start_ps < b.start_ps || (a.start_ps == b.start_ps && a.end_ps > b.end_ps);
  };
  if (!std::ranges::is_sorted(events, before)) std::ranges::stable_sort(events, before);
}

// For each of the sorted events, the time that those inside it cover. One counts as inside if most of it is, since
// times are rounded.
template <class MayEnclose>
std::vector<double> covered_times(const Line& events, const MayEnclose& may_enclose) {
  struct Open {
    size_t index;
    double covered_to;
  };
  std::vector<double> covered(events.size());
  std::vector<Open> open;
  for (size_t index = 0; index < events.size(); ++index) {
    const Event& event = events[index];
    const double middle = event.start_ps + (duration_of(event) / 2);
    while (!open.empty() && events[open.back().index].end_ps <= middle) open.pop_back();
    if (!open.empty()) {
      Open& outer = open.back();
      const double end = std::min(event.end_ps, events[outer.index].end_ps);
      covered[outer.index] += std::max(0.0, end - std::max(event.start_ps, outer.covered_to));
      outer.covered_to = std::max(outer.covered_to, end);
    }
    if (may_enclose(event)) open.push_back({index, event.start_ps});
  }
  return covered;
}

bool always(const Event& /*event*/) { return true; }

}  // namespace

class EventSums {
 public:
  EventSums(EventLog& log, Recording& recording) : log_(log), recording_(recording) {}

  void run() {
    for (auto& [id, device] : log_.devices_) {
      if (contains_any(device.name, {"SparseCore", "/host:"})) continue;
      const bool is_gpu = contains_any(device.name, {"GPU:"});
      const size_t known = ops_seen_;
      is_gpu ? add_gpu(device) : add_tpu(device);
      if (ops_seen_ > known && (is_gpu || contains_any(device.name, {"TPU"})))
        recording_.platform = is_gpu ? "gpu" : "tpu";
    }
    count_gpu_ops();
    // Beside a device, the host's events only launch its work.
    if (ops_seen_ == 0) add_cpu();
    std::erase_if(recording_.modules, [](const TimedModule& module) { return module.ops.empty(); });
  }

 private:
  using OpPlace = std::pair<size_t, size_t>;  // Of its module, and in that.

  const EventFacts& facts_of(const Event& event) const { return log_.kinds_[event.kind]; }

  size_t module_for(const TimedModule& named) {
    const std::string key = named.id.empty() ? named.name : '(' + named.id;
    const auto [entry, is_new] = modules_.try_emplace(key, recording_.modules.size());
    if (is_new) recording_.modules.push_back(named);
    TimedModule& module = recording_.modules[entry->second];
    if (module.name.empty()) module.name = named.name;
    return entry->second;
  }

  size_t stated_module(const Event& event) {
    const auto [entry, is_new] = stated_modules_.try_emplace(event.kind);
    if (!is_new) return entry->second;
    TimedModule named = module_labelled(facts_of(event).hlo_module);
    if (!facts_of(event).program_id.empty()) named.id = excerpt(facts_of(event).program_id);
    return entry->second = module_for(named);
  }

  // Events of several kinds may be of one instruction.
  OpPlace place_of(size_t module, const Event& event, TimedOp (*describe)(const EventFacts&)) {
    ++ops_seen_;
    const auto [entry, is_new] = places_.try_emplace({module, event.kind});
    if (!is_new) return {module, entry->second};
    TimedOp op = describe(facts_of(event));
    kept_bytes_ += op.text.size() + op.name.size() + op.metadata.op_name.size() + op.metadata.source_file.size();
    if (kept_bytes_ > kMaxFileBytes) {
      throw Error(ErrorCode::kLimitExceeded, "The profile's programs are more than 512 MB as text. Profile fewer.");
    }
    std::vector<TimedOp>& ops = recording_.modules[module].ops;
    entry->second = by_name_.try_emplace({module, op.name}, ops.size()).first->second;
    if (entry->second == ops.size()) ops.push_back(std::move(op));
    return {module, entry->second};
  }

  TimedOp& op_at(OpPlace place) { return recording_.modules[place.first].ops[place.second]; }

  void add_run(size_t module, double duration_ps) {
    TimedModule& timed = recording_.modules[module];
    ++timed.runs;
    timed.span_us = timed.span_us.value_or(0) + (duration_ps / kPsPerUs);
  }

  void add_occurrence(OpPlace place, const Event& event, double covered_ps) {
    TimedOp& op = op_at(place);
    op.self_us += (duration_of(event) - covered_ps) / kPsPerUs;
    ++op.count;
    if (covered_ps > 0) op.flops = op.bytes_accessed = std::nullopt;  // They count what it calls.
  }

  static TimedOp tpu_op(const EventFacts& facts) {
    const std::string& text = name_in(facts.long_name).empty() ? facts.name : facts.long_name;
    const std::string_view name = name_in(text);
    return {.name = name.empty() ? facts.name : std::string(name),
            .text = name.empty() ? "" : text,
            .metadata = profiled_metadata(facts.tf_op, facts.source),
            .flops = leading_number(facts.flops.empty() ? facts.model_flops : facts.flops),
            .bytes_accessed = leading_number(facts.bytes_accessed)};
  }

  static TimedOp named_op(const EventFacts& facts) {
    std::string_view name = facts.hlo_op;
    if (const size_t nested = name.rfind("::"); nested != std::string_view::npos) name.remove_prefix(nested + 2);
    // All the kernels of a graph launch carry its name, so only their own tell them apart.
    if (name.starts_with("command_buffer")) name = without_suffix(facts.name, ".kd");
    return {.name = std::string(name), .metadata = {.op_name = facts.op_name}};
  }

  static Line events_on(EventLog::Device& device, std::string_view line_name) {
    Line events;
    for (auto& [id, line] : device.lines) {
      if (line.name == line_name) events.insert(events.end(), line.events.begin(), line.events.end());
    }
    sort_events(events);
    return events;
  }

  // A transfer's whole span is on another line. This one has only the waits for it.
  void add_tpu(EventLog::Device& device) {
    const Line runs = events_on(device, "XLA Modules");
    const Line ops = events_on(device, "XLA Ops");
    if (ops.empty()) return;
    std::vector<size_t> modules;
    for (const Event& run : runs) {
      modules.push_back(module_for(module_labelled(facts_of(run).name)));
      add_run(modules.back(), duration_of(run));
    }
    const auto module_of = [&](const Event& op) {
      if (!facts_of(op).program_id.empty() || !facts_of(op).hlo_module.empty()) return stated_module(op);
      const auto next = std::ranges::upper_bound(runs, op.start_ps + (duration_of(op) / 2), {}, &Event::start_ps);
      if (next == runs.begin() || (next - 1)->end_ps < op.start_ps) return module_for({});
      return modules[next - 1 - runs.begin()];
    };
    const std::vector<double> covered = covered_times(ops, always);
    for (size_t at = 0; at < ops.size(); ++at) {
      add_occurrence(place_of(module_of(ops[at]), ops[at], tpu_op), ops[at], covered[at]);
    }
  }

  // The other lines repeat the streams' kernels, grouped in several ways.
  void add_gpu(const EventLog::Device& device) {
    for (const auto& [id, line] : device.lines) {
      if (!line.name.starts_with("Stream")) continue;
      for (const Event& kernel : line.events) {
        if (facts_of(kernel).hlo_op.empty()) continue;
        const OpPlace place = place_of(stated_module(kernel), kernel, named_op);
        op_at(place).self_us += duration_of(kernel) / kPsPerUs;
        ++launches_[place][kernel.kind];
      }
    }
  }

  // An instruction may launch several kernels, some of them twice or only at first.
  void count_gpu_ops() {
    for (const auto& [place, kernels] : launches_) {
      std::vector<double> counts;
      for (const auto& kernel : kernels) counts.push_back(kernel.second);
      std::ranges::sort(counts);
      op_at(place).count = counts[(counts.size() - 1) / 2];
    }
  }

  // An instruction that hands its work to other threads lasts until its "end: NAME" event.
  void extend_to_ends(Line& events) {
    std::unordered_map<std::string_view, std::deque<Event*>> running;
    for (Event& event : events) {
      const std::string_view name = facts_of(event).name;
      if (!facts_of(event).hlo_op.empty()) {
        running[name].push_back(&event);
        continue;
      }
      // An end with no start is of an instruction that began before the profile.
      std::deque<Event*>& started = running[after(name, "end: ")];
      if (started.empty()) continue;
      started.front()->end_ps = std::max(started.front()->end_ps, event.start_ps);
      started.pop_front();
    }
  }

  // A run moves between threads, and its instructions may overlap. Only a loop, a branch or a call encloses others,
  // which shows in its starting them on its own thread.
  void add_cpu() {
    Line all;
    std::set<int> enclosing;
    for (auto& [device_id, device] : log_.devices_) {
      for (auto& [id, line] : device.lines) {
        Line ops;
        for (const Event& event : line.events) {
          if (!facts_of(event).hlo_op.empty()) ops.push_back(event);
          if (!facts_of(event).hlo_op.empty() || facts_of(event).name.starts_with("end: ")) all.push_back(event);
        }
        sort_events(ops);
        const std::vector<double> covered = covered_times(ops, always);
        for (size_t at = 0; at < ops.size(); ++at) {
          if (covered[at] > 0) enclosing.insert(ops[at].kind);
        }
      }
    }
    sort_events(all);
    extend_to_ends(all);
    std::map<std::pair<size_t, int>, Line> runs;
    for (const Event& event : all) {
      if (!facts_of(event).hlo_op.empty()) runs[{stated_module(event), event.run}].push_back(event);
    }
    for (const auto& [run, ops] : runs) {
      const auto covered = covered_times(ops, [&](const Event& event) { return enclosing.contains(event.kind); });
      for (size_t at = 0; at < ops.size(); ++at)
        add_occurrence(place_of(run.first, ops[at], named_op), ops[at], covered[at]);
      if (run.second >= 0) add_run(run.first, std::ranges::max(ops, {}, &Event::end_ps).end_ps - ops[0].start_ps);
      recording_.platform = "cpu";
    }
  }

  EventLog& log_;
  Recording& recording_;
  std::unordered_map<std::string, size_t> modules_;
  std::unordered_map<int, size_t> stated_modules_;
  std::map<std::pair<size_t, int>, size_t> places_;
  std::map<std::pair<size_t, std::string>, size_t> by_name_;
  std::map<OpPlace, std::map<int, double>> launches_;
  size_t ops_seen_ = 0;
  size_t kept_bytes_ = 0;
};

void EventLog::sum_up(Recording& recording) && { EventSums(*this, recording).run(); }

}  // namespace hlorank
