#include "spaces/options.hpp"

#include <algorithm>

#include "spaces/json_values.hpp"
#include "spaces/kind.hpp"
#include "targets/chips.hpp"

namespace hlorank {
namespace {

constexpr int64_t kUsualScopedKib = 32768;
constexpr std::string_view kScopedLimit = "xla_tpu_scoped_vmem_limit_kib";

// A choice is 1 more than the number, or than the place among `names`.
struct Option {
  std::string_view name;
  const Backend* backend;
  std::vector<std::string_view> names;  // An enum's values, in full. With none, it takes a number.
  Dims (*numbers)(const Target&);       // Those worth a try.
};

Dims vector_widths(const Target& /*target*/) { return {512}; }

// Half and three quarters of a core's fast memory.
Dims scoped_limits(const Target& target) {
  const auto kib = static_cast<int64_t>(target.chip->fast_memory_mib / target.chip->cores) * 1024;
  return kib / 2 < kUsualScopedKib ? Dims() : Dims{kib / 2, kib / 4 * 3};
}

const std::vector<Option>& options() {
  static const std::vector<Option> all = {
      {"xla_cpu_experimental_ynn_fusion_type",
       &kCpuBackend,
       {"", "LIBRARY_FUSION_TYPE_DOT", "LIBRARY_FUSION_TYPE_REDUCE", "LIBRARY_FUSION_TYPE_INDIVIDUAL_DOT"}},
      {"xla_cpu_scheduler_type", &kCpuBackend, {"CPU_SCHEDULER_TYPE_MEMORY_OPTIMIZED"}},
      {"xla_cpu_prefer_vector_width", &kCpuBackend, {}, vector_widths},
      {kScopedLimit, &kTpuBackend, {}, scoped_limits},
  };
  return all;
}

// JSON and Python spell these alike.
std::string literal(size_t column, ChoiceView choice) {
  const Option& option = options()[column];
  return option.names.empty() ? std::to_string(choice[0] - 1) : quote(option.names[choice[0] - 1]);
}

std::string python_dict(const Config& choices) {
  std::string entries;
  for (size_t column = 0; column < choices.size(); ++column) {
    if (choices[column].empty()) continue;
    entries += (entries.empty() ? "" : ", ") + quote(options()[column].name) + ": " + literal(column, choices[column]);
  }
  return entries.empty() ? entries : '{' + entries + '}';
}

class OptionsKind final : public Kind {
 public:
  OptionsKind()
      : Kind({.name = "option",
              .field = "options",
              .maps = "XLA's option names to values",
              .searchable = true,
              .is_unscored = true,
              .caveat = "The model cannot tell what a compiler option does, and scores it as no change. Only verify "
                        "and tune try it."}) {}

  size_t columns(const Program& /*program*/) const override { return options().size(); }
  std::string key(const Program& /*program*/, size_t column) const override {
    return std::string(options()[column].name);
  }

  std::string unknown_key(const Program& /*program*/, const std::string& key) const override {
    std::string known;
    for (const Option& option : options()) known.append(known.empty() ? "" : ", ").append(option.name);
    return '"' + excerpt(key) + "\" is not among the options that a config can set: " + known +
           ". Give any other to jit's compiler_options";
  }

  std::string write(size_t column, ChoiceView choice) const override { return literal(column, choice); }

  Choice read(const nlohmann::json& value, const Program& /*program*/, size_t column, std::string_view key,
              ConfigPlace& place) const override {
    const Option& option = options()[column];
    if (option.names.empty()) {
      const int64_t number = whole_number(value).value_or(0);
      if (number > 0 && number <= INT32_MAX) return {static_cast<uint64_t>(number) + 1};
      place.fail(std::string(key) + " must be a positive whole number, but is " + shown(value));
    }
    std::string known;
    for (uint64_t word = 1; const std::string_view name : option.names) {
      if (value.is_string() && value.get_ref<const std::string&>() == name) return {word};
      known += (word++ == 1 ? "" : ", ") + quote(name);
    }
    place.fail(std::string(key) + " must be one of " + known + ", but is " + shown(value));
  }

  std::vector<Alteration> changes(const Program& program, const Config& choices) const override {
    std::vector<Alteration> list;
    for (size_t column = 0; column < choices.size(); ++column) {
      if (choices[column].empty()) continue;
      list.push_back({{static_cast<int>(column), Slot::kWhole},
                      "Compile with " + key(program, column) + '=' + literal(column, choices[column])});
    }
    return list;
  }

  std::vector<Edit> bets(const Target& target) const override {
    std::vector<Edit> list;
    for (uint32_t column = 0; column < options().size(); ++column) {
      const Option& option = options()[column];
      if (option.backend != target.backend) continue;
      for (uint64_t word = 1; word <= option.names.size(); ++word) list.push_back({{column, {word}}});
      if (option.numbers == nullptr) continue;
      for (const int64_t number : option.numbers(target))
        list.push_back({{column, {static_cast<uint64_t>(number) + 1}}});
    }
    return list;
  }

  void apply(const Program& /*program*/, const Config& choices, Module& /*module*/,
             std::vector<std::string>& warnings) const override {
    const std::string dict = python_dict(choices);
    if (!dict.empty()) warnings.push_back("HLO text holds no compiler options. Compile it with " + dict + '.');
  }

  std::string jax_lines(const Program& /*program*/, const Config& choices,
                        std::vector<std::string>& /*warnings*/) const override {
    const std::string dict = python_dict(choices);
    if (dict.empty()) return {};
    return "# Give this to the outermost jit, as in jax.jit(function, compiler_options=compiler_options).\n"
           "compiler_options = " +
           dict + '\n';
  }
};

}  // namespace

const Kind& options_kind() {
  static const OptionsKind kind;
  return kind;
}

double scoped_limit_bytes(ConfigRef config, const Chip& chip) {
  const Section* section = section_of(config.set->sections(), options_kind());
  const auto column = std::ranges::find(options(), kScopedLimit, &Option::name) - options().begin();
  const ChoiceView choice = section == nullptr ? ChoiceView() : config.choice(section->first + column);
  const double kib = choice.empty() ? chip.scoped_memory_mib * 1024 : static_cast<double>(choice[0] - 1);
  return 1024 * std::min(kib, chip.fast_memory_mib / chip.cores * 1024);
}

}  // namespace hlorank
