#include "spaces/configs_file.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <utility>

#include "base/encoding.hpp"
#include "base/error.hpp"
#include "ir/lexer.hpp"
#include "ir/limits.hpp"
#include "spaces/ignored_fields.hpp"
#include "spaces/json_outline.hpp"
#include "spaces/json_values.hpp"
#include "spaces/kind.hpp"

namespace hlorank {
namespace {

using Json = nlohmann::json;

constexpr std::string_view kExample = R"({"configs": [{"layouts": {"dot.3": {"output": [0, 1]}}}]})";

constexpr const char* kWholeFile = "the configs file";

bool has(const Schema& schema, std::string_view name) {
  return std::ranges::find(schema.fields, name) != schema.fields.end();
}

std::string field_of(const Kind& kind) { return '"' + std::string(kind.field) + '"'; }

std::string kind_fields(std::string_view between) {
  std::string text;
  for (const Kind* kind : kinds()) text.append(text.empty() ? "" : between).append(field_of(*kind));
  return text;
}

class ConfigsReader final : public ConfigPlace {
 public:
  explicit ConfigsReader(const Program& program) : program_(program) {
    for (const Kind* kind : kinds()) config_schema_.fields.push_back(kind->field);
  }

  // A lone config may also hold the fields of a file.
  void add(const Json& config, bool is_lone = false) {
    index_ = configs_.size();
    name_.clear();
    if (index_ >= kMaxConfigs || (uint64_t{index_} + 1) * configs_.columns() > kMaxConfigCells) {
      throw Error(ErrorCode::kLimitExceeded, "The configs file holds more than " + std::to_string(index_) +
                                                 " configs, the most for this program. Split it into several.");
    }
    if (!config.is_object()) fail("it must be an object, but is " + shown(config));
    if (const Json* name = member(config, "name")) {
      if (!name->is_string() && !name->is_number()) fail("its name must be a string, but is " + shown(*name));
      name_ = name->is_string() ? name->get<std::string>() : name->dump();
    }
    const Sections sections = sections_in(config);
    for (const auto& entry : config.get_ref<const Json::object_t&>()) {
      if (!has(config_schema_, entry.first) && !(is_lone && has(file_schema_, entry.first))) {
        ignored_.add(entry.first, "config " + label(), config_schema_.advice);
      }
    }
    configs_.add_blank(read_time(config, "runtime_ns"), name_);
    for (const Section& section : sections) read_choices(*member(config, section.kind->field), section);
  }

  void note_unknown(const Json& object, const Schema& schema, std::string_view part) override {
    for (const auto& entry : object.get_ref<const Json::object_t&>()) {
      if (!has(schema, entry.first)) ignored_.add(entry.first, excerpt(part) + " of config " + label(), schema.advice);
    }
  }

  void note_unknown_in_file(const Json& root) {
    for (const auto& entry : root.get_ref<const Json::object_t&>()) {
      if (!has(file_schema_, entry.first)) ignored_.add(entry.first, kWholeFile, file_schema_.advice);
    }
  }

  // Into the last config. Returns its column.
  size_t read_choice(const std::string& spelt, const Json& value, const Section& section) {
    const Kind& kind = *section.kind;
    const auto& columns = columns_[&kind];
    std::string key = spelt;
    std::erase(key, '%');
    const auto found = columns.find(key);
    if (found == columns.end()) fail(kind.unknown_key(program_, key));
    const size_t column = section.first + found->second;
    if (value.is_null()) return column;
    if (configs_.id(index_, column) != 0) fail("it names " + kind.key(program_, found->second) + " twice");
    configs_.set_choice(index_, column, kind.read(value, program_, found->second, spelt, *this));
    return column;
  }

  IgnoredFields& ignored() { return ignored_; }
  size_t size() const { return configs_.size(); }
  ConfigSet& configs() { return configs_; }

 private:
  std::string label() const override {
    return std::to_string(index_) + (name_.empty() ? "" : " (\"" + excerpt(name_) + "\")");
  }

  double read_time(const Json& config, const char* name) const {
    const Json* time = member(config, name);
    if (time == nullptr) return 0;
    // Protocol buffers' JSON puts 64-bit numbers in quotes.
    const Json number = time->is_string() ? Json::parse(time->get<std::string>(), nullptr, false) : *time;
    if (!number.is_number() || number.get<double>() < 0) {
      fail(std::string(name) + " must be a number that is not negative, but is " + shown(*time));
    }
    return number.get<double>();
  }

  // Of the kinds that this config has. One that is new to the file gets its columns.
  Sections sections_in(const Json& config) {
    Sections sections;
    for (const Kind* kind : kinds()) {
      if (member(config, kind->field) == nullptr) continue;
      if (!sections.empty() && (kind->stands_alone || sections[0].kind->stands_alone)) {
        fail("it has both " + field_of(*sections[0].kind) + " and " + field_of(*kind) + "; keep one");
      }
      sections.push_back({kind});
    }
    if (sections.empty()) {
      fail("it has neither " + kind_fields(" nor ") + R"(. For the compiler's default, write "layouts": {})");
    }
    // The first kind's columns come first, and it is always written, unless the file is of a kind that stands alone.
    if (configs_.sections().empty() && !sections[0].kind->stands_alone) add_section(*kinds().front());
    for (Section& section : sections) {
      const Section* known = section_of(configs_.sections(), *section.kind);
      section = known != nullptr ? *known : add_section(*section.kind);
    }
    return sections;
  }

  Section add_section(const Kind& kind) {
    for (const Section& section : configs_.sections()) {
      if (!kind.stands_alone && !section.kind->stands_alone) continue;
      const std::string_view first = std::min(kind.name, section.kind->name);
      fail(std::string(first) + " and " + std::string(std::max(kind.name, section.kind->name)) +
           " configs cannot be ranked together; put them in separate files");
    }
    const Section section = configs_.add_section(kind, kind.columns(program_));
    auto& columns = columns_[&kind];
    for (size_t column = 0; column < section.count; ++column) {
      columns.emplace(kind.key(program_, column), column);
      columns.emplace(kind.alias(program_, column), column);
    }
    return section;
  }

  void read_choices(const Json& choices, const Section& section) {
    const Kind& kind = *section.kind;
    if (kind.maps.empty()) {
      return configs_.set_choice(index_, section.first, kind.read(choices, program_, 0, kind.field, *this));
    }
    if (!choices.is_object()) {
      fail(field_of(kind) + " must map " + std::string(kind.maps) + ", but is " + shown(choices));
    }
    for (const auto& [spelt, value] : choices.get_ref<const Json::object_t&>()) read_choice(spelt, value, section);
  }

  const Program& program_;
  // Past those that the advice names come the notes that hlorank's own tools write, for people and for the trainer.
  Schema file_schema_{{"configs", "version", "target", "retest_tau", "simulated", "backend", "hardware", "jaxlib",
                       "libtpu", "evidence", "clock", "program", "searched_with"},
                      R"(a configs file has "configs", "version", "target" and "retest_tau")"};
  Schema config_schema_{{"name", "runtime_ns", "error", "estimated_us", "peak_bytes"},
                        "a config has " + kind_fields(" or ") + R"(, "name" and "runtime_ns")"};
  IgnoredFields ignored_;
  ConfigSet configs_;
  std::map<const Kind*, std::unordered_map<std::string, size_t>> columns_;  // By key and by alias.
  size_t index_ = 0;
  std::string name_;
};

[[noreturn]] void fail_file(const std::string& complaint) {
  throw Error(ErrorCode::kInvalidConfig, "The configs file " + complaint);
}

std::string json_fault(std::string_view text, size_t offset) {
  if (offset >= text.size()) return "is cut short";
  const std::string_view rest = text.substr(offset);
  if (rest.starts_with("NaN") || rest.starts_with("Infinity")) {
    return "holds NaN or Infinity, which JSON does not allow. For an untimed config, write null";
  }
  const size_t previous = text.substr(0, offset).find_last_not_of(" \t\r\n");
  const bool follows_comma = previous != std::string_view::npos && text[previous] == ',';
  return follows_comma && (rest[0] == ']' || rest[0] == '}') ? "has a comma before this bracket; remove it"
                                                             : "is not valid JSON";
}

void check_version(const Json& version) {
  const int latest = std::ranges::max(kinds(), {}, &Kind::file_version)->file_version;
  if (const int64_t number = whole_number(version).value_or(0); number >= 1 && number <= latest) return;
  fail_file("has version " + shown(version) + ", but this hlorank reads version " + std::to_string(latest) +
            ". Update hlorank.");
}

std::string read_target(const Json& target) {
  std::string name = target.is_string() ? target.get<std::string>() : "";
  std::erase_if(name, is_space);
  for (char& c : name) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  if (find_target(name) == nullptr) fail_file("has target " + shown(target) + "; use " + target_choices() + ".");
  return name;
}

// Builds a file's tree from the parser's events, but hands each config to the reader as soon as it is complete and
// drops it, as the whole tree would be huge. The library's own callback parser takes quadratic time in a wide object.
class StreamingTree {
 public:
  explicit StreamingTree(ConfigsReader& reader) : reader_(reader) {}

  bool null() { return add(nullptr); }
  bool boolean(bool value) { return add(value); }
  bool number_integer(int64_t value) { return add(value); }
  bool number_unsigned(uint64_t value) { return add(value); }
  bool number_float(double value, const std::string& /*text*/) { return add(value); }
  bool string(std::string& value) { return add(std::move(value)); }
  bool binary(Json::binary_t& /*value*/) { return false; }  // JSON text has none.
  bool start_object(size_t /*size*/) { return open(Json::value_t::object); }
  bool start_array(size_t /*size*/) { return open(Json::value_t::array); }
  bool end_object() { return close(); }
  bool end_array() { return close(); }

  bool key(std::string& name) {
    // Every list of configs is read, as each config is handed over at once.
    if (open_.back().value.contains(name) && (open_.size() > 1 || name != "configs")) {
      const bool in_config = open_.size() > 2 || open_.front().value.is_array();
      reader_.ignored().add(name, in_config ? "config " + std::to_string(reader_.size()) : kWholeFile,
                            "a later field has the same name");
    }
    open_.back().key = std::move(name);
    return true;
  }

  template <typename Exception>
  bool parse_error(size_t /*position*/, const std::string& /*token*/, const Exception& error) {
    throw error;
  }

  Json take() { return std::move(root_); }

 private:
  struct Container {
    Json value;
    std::string key;  // Of the member being read.
  };

  bool open(Json::value_t type) {
    if (open_.size() > kMaxNesting) {
      throw Error(ErrorCode::kLimitExceeded, "The configs file nests more than 256 deep.");
    }
    open_.push_back({Json(type), {}});
    return true;
  }

  bool close() {
    Json value = std::move(open_.back().value);
    open_.pop_back();
    return add(std::move(value));
  }

  bool add(Json value) {
    if (open_.empty()) {
      root_ = std::move(value);
    } else if (Container& parent = open_.back(); parent.value.is_object()) {
      parent.value[std::move(parent.key)] = std::move(value);
    } else if (open_.size() == 1 || (open_.size() == 2 && open_.front().key == "configs")) {
      reader_.add(value);
    } else {
      parent.value.push_back(std::move(value));
    }
    return true;
  }

  ConfigsReader& reader_;
  std::vector<Container> open_;
  Json root_;
};

// Lines count from the start of `file`, which ends with the text.
Json parse_streaming(std::string_view text, ConfigsReader& reader, std::string_view file = {}) {
  try {
    StreamingTree tree(reader);
    Json::sax_parse(text, &tree, Json::input_format_t::json, true, true);
    return tree.take();
  } catch (const Json::parse_error& error) {
    const size_t offset = std::max<size_t>(error.byte, 1) - 1;
    if (file.empty()) file = text;
    Lexer(file).fail_at(file.size() - text.size() + offset, "the configs file " + json_fault(text, offset),
                        ErrorCode::kInvalidConfig);
  } catch (const Json::out_of_range&) {
    fail_file("holds a number that is too large.");
  }
}

// Nearly all of a large file is a few choices that come again and again. This cuts them out, has each distinct text
// parsed once, and leaves the parser only what is round them. It gives up on a choice that calls for a message.
class QuickReader {
 public:
  QuickReader(std::string_view text, ConfigsReader& reader) : text_(text), outline_(text), reader_(reader) {}

  Json read() {
    if (outline_.peek() == '{') find_list();
    if (outline_.peek() != '[') throw JsonOutline::Unusual();
    std::string rest(text_.substr(0, outline_.place() - text_.data()));
    for (bool more = outline_.open(); more; more = outline_.next(']')) read_config();
    return parse_streaming(rest.append("[]").append(text_.substr(outline_.place() - text_.data())), reader_);
  }

 private:
  static constexpr size_t kMostKnown = size_t{1} << 20;

  struct Known {
    size_t column = 0;
    uint32_t id = 0;
  };

  struct Field {
    std::unordered_map<std::string_view, Known> known;  // By the text of a key and its value.
    std::vector<std::string_view> members;              // Of the config at hand.
  };

  void find_list() {
    for (bool more = outline_.open(); more; more = outline_.next('}')) {
      if (outline_.key() == "configs") return;
      outline_.skip_value();
    }
    throw JsonOutline::Unusual();
  }

  void read_config() {
    if (outline_.peek() != '{') throw JsonOutline::Unusual();
    const std::span<const Kind* const> all = kinds();
    std::string rest = "[";
    const char* from = outline_.place();
    for (bool more = outline_.open(); more; more = outline_.next('}')) {
      const size_t kind = std::ranges::find(all, outline_.key(), &Kind::field) - all.begin();
      if (kind < all.size() && !fields_[kind].members.empty()) throw JsonOutline::Unusual();
      if (kind == all.size() || all[kind]->maps.empty() || outline_.peek() != '{') {
        outline_.skip_value();
        continue;
      }
      rest.append(from, outline_.place()).append("{}");
      list_members(fields_[kind].members);
      from = outline_.place();
    }
    parse_streaming(rest.append(from, outline_.place()).append("]"), reader_);
    named_by_.resize(reader_.configs().columns());
    for (size_t kind = 0; kind < all.size(); ++kind) {
      for (const std::string_view text : fields_[kind].members) set(text, *all[kind], fields_[kind]);
      fields_[kind].members.clear();
    }
  }

  void list_members(std::vector<std::string_view>& members) {
    for (bool more = outline_.open(); more; more = outline_.next('}')) {
      const char* const begin = outline_.place();
      outline_.key();
      outline_.skip_value();
      members.emplace_back(begin, outline_.place() - begin);
    }
  }

  void set(std::string_view text, const Kind& kind, Field& field) {
    ConfigSet& configs = reader_.configs();
    if (field.known.size() == kMostKnown) field.known.clear();
    const auto [entry, is_new] = field.known.try_emplace(text);
    Known& known = entry->second;
    if (is_new) {
      const size_t ignored = reader_.ignored().count();
      const Json wrapped = parse_streaming(R"({"":{)" + std::string(text) + "}}", reader_);
      const auto& [spelt, value] = *member(wrapped, "")->get_ref<const Json::object_t&>().begin();
      known.column = reader_.read_choice(spelt, value, *section_of(configs.sections(), kind));
      known.id = configs.id(configs.size() - 1, known.column);
      if (reader_.ignored().count() != ignored) throw JsonOutline::Unusual();
    }
    if (std::exchange(named_by_[known.column], configs.size()) == configs.size()) throw JsonOutline::Unusual();
    configs.set_id(configs.size() - 1, known.column, known.id);
  }

  std::string_view text_;
  JsonOutline outline_;
  ConfigsReader& reader_;
  std::vector<Field> fields_ = std::vector<Field>(kinds().size());  // By kind.
  std::vector<size_t> named_by_;                                    // By column: the last config to name it, from 1.
};

// None if the file is out of the ordinary.
std::optional<Json> read_quickly(std::string_view text, ConfigsReader& reader) {
  try {
    return QuickReader(text, reader).read();
  } catch (const JsonOutline::Unusual&) {
    return std::nullopt;
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kLimitExceeded) throw;
    return std::nullopt;
  }
}

}  // namespace

ConfigsFile read_configs(std::string_view bytes, const Program& program) {
  if (bytes.size() > kMaxFileBytes) {
    throw Error(ErrorCode::kLimitExceeded, "The configs file is larger than 512 MB. Split it into several.");
  }
  std::string storage;
  const std::string_view whole = to_utf8(bytes, storage);
  const std::string_view text = without_fence(whole);
  if (Lexer(text).at_end()) fail_file("is empty. It should look like " + std::string(kExample));
  std::optional<ConfigsReader> attempt(program);
  std::optional<Json> parsed = read_quickly(text, *attempt);
  if (!parsed) {
    parsed = parse_streaming(text, attempt.emplace(program), whole.substr(0, text.data() - whole.data() + text.size()));
  }
  ConfigsReader& reader = *attempt;
  const Json& root = *parsed;

  ConfigsFile file;
  if (root.is_object()) {
    if (const Json* version = member(root, "version")) check_version(*version);
    const Json* backend = member(root, "backend");
    if (backend != nullptr && backend->is_string()) file.origin.backend = backend->get<std::string>();
    const Json* simulated = member(root, "simulated");
    file.origin.simulated = simulated != nullptr && *simulated != false && *simulated != 0;
    if (const Json* target = member(root, "target")) file.target = read_target(*target);
    const Json* tau = member(root, "retest_tau");
    if (tau != nullptr && tau->is_number()) file.retest_tau = tau->get<double>();
    if (tau != nullptr && !tau->is_number()) reader.ignored().add("retest_tau", kWholeFile, "it must be a number");
    const auto is_in_root = [&](const Kind* kind) { return root.contains(kind->field); };
    if (!root.contains("configs") && std::ranges::any_of(kinds(), is_in_root)) {
      reader.add(root, true);
    } else {
      reader.note_unknown_in_file(root);
    }
  }
  file.warnings = reader.ignored().warnings();
  file.configs = std::move(reader.configs());
  if (file.configs.empty()) fail_file("holds no configs. It should look like " + std::string(kExample));
  return file;
}

std::string choice_json(const Program& program, const Kind& kind, size_t column, ChoiceView choice) {
  if (choice.empty() && (!kind.maps.empty() || !is_always_written(kind))) return {};
  // Every reader keeps names to characters that JSON need not escape.
  return (kind.maps.empty() ? "" : '"' + kind.key(program, column) + "\":") + kind.write(column, choice);
}

bool is_always_written(const Kind& kind) { return kind.file_version == 1; }

std::string config_json(const Program& program, ConfigRef config) {
  std::string fields;
  for (const Section& section : config.set->sections()) {
    const Kind& kind = *section.kind;
    std::string choices;
    for (size_t column = 0; column < section.count; ++column) {
      const std::string text = choice_json(program, kind, column, config.choice(section.first + column));
      choices.append(choices.empty() || text.empty() ? "" : ",").append(text);
    }
    if (choices.empty() && !is_always_written(kind)) continue;
    fields += (fields.empty() ? "" : ",") + field_of(kind) + ':' + (kind.maps.empty() ? choices : '{' + choices + '}');
  }
  return '{' + fields + '}';
}

int file_version_for(ConfigRef config) {
  int version = 1;
  for (const Section& section : config.set->sections()) {
    for (size_t column = section.first; column < section.end(); ++column) {
      if (!config.choice(column).empty()) version = std::max(version, section.kind->file_version);
    }
  }
  return version;
}

}  // namespace hlorank
