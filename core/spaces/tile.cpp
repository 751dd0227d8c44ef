#include "spaces/tile.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "spaces/json_values.hpp"
#include "spaces/kind.hpp"
#include "spaces/layouts.hpp"
#include "spaces/pin.hpp"
#include "spaces/python_text.hpp"

namespace hlorank {
namespace {

using Json = nlohmann::json;

Dims read_bounds(const Json& tile, const char* name, const ConfigPlace& place) {
  Dims sizes;
  const Json* list = member(tile, name);
  if (list == nullptr) return sizes;
  bool valid = list->is_array() && list->size() <= Layout::kMaxRank;
  for (size_t i = 0; valid && i < list->size(); ++i) {
    sizes.push_back(whole_number((*list)[i]).value_or(0));
    valid = sizes.back() > 0 && sizes.back() <= INT32_MAX;
  }
  if (valid) return sizes;
  place.fail("the tile's " + std::string(name) + " must be a list of up to 15 positive whole numbers, but is " +
             shown(*list));
}

[[noreturn]] void refuse_to_apply() {
  throw Error(ErrorCode::kUsage,
              "A tile config cannot be applied: it is for a kernel that the compiler made. Set the tile of your own "
              "program's dot or convolution with \"tiles\". The format \"json\" gives the config itself.");
}

class TileKind final : public Kind {
 public:
  TileKind() : Kind({.name = "tile", .field = "tile", .file_version = 1, .stands_alone = true}) {}

  size_t columns(const Program& /*program*/) const override { return 1; }

  std::string write(size_t /*column*/, ChoiceView choice) const override {
    const Tile tile = tile_in(choice);
    return R"({"kernel":[)" + join(tile.kernel) + R"(],"output":[)" + join(tile.output) + R"(],"input":[)" +
           join(tile.input) + "]}";
  }

  Choice read(const Json& value, const Program& /*program*/, size_t /*column*/, std::string_view /*key*/,
              ConfigPlace& place) const override {
    if (!value.is_object()) {
      place.fail(R"("tile" must be an object such as {"output": [2, 26, 4]}, but is )" + shown(value));
    }
    place.note_unknown(value, schema_, "the tile");
    return words_of(Tile{read_bounds(value, "kernel", place), read_bounds(value, "output", place),
                         read_bounds(value, "input", place)});
  }

  void apply(const Program& /*program*/, const Config& /*choices*/, Module& /*module*/,
             std::vector<std::string>& /*warnings*/) const override {
    refuse_to_apply();
  }

  std::string jax_lines(const Program& /*program*/, const Config& /*choices*/,
                        std::vector<std::string>& /*warnings*/) const override {
    refuse_to_apply();
  }

 private:
  Schema schema_{{"kernel", "output", "input"}, R"(a tile has "kernel", "output" and "input")"};
};

// The frontend attributes that the TPU compiler takes a tile from.
FrontendAttributes attributes_of(ChoiceView choice) {
  const Tile tile = tile_in(choice);
  FrontendAttributes attributes;
  if (!tile.kernel.empty()) attributes.entries.emplace_back("kernel_window_bounds", join(tile.kernel));
  if (!tile.output.empty()) attributes.entries.emplace_back("output_window_bounds", join(tile.output));
  return attributes;
}

std::string keywords_of(ChoiceView choice) {
  std::string text;
  for (const auto& [name, bounds] : attributes_of(choice).entries) {
    text += (text.empty() ? "" : ", ") + name + '=' + quote(bounds);
  }
  return text;
}

class TilesKind final : public Kind {
 public:
  TilesKind()
      : Kind({.name = "forced tile",
              .field = "tiles",
              .maps = "instruction names to tiles",
              .searchable = true,
              .is_unscored = true,
              .caveat =
                  "Only a TPU can confirm a tile's gain, so the best tile scores as the compiler's own. The compiler "
                  "gives no estimate for a forced tile, and silently drops one that does not fit."}) {}

  size_t columns(const Program& program) const override { return program.configurable.size(); }
  std::string key(const Program& program, size_t column) const override { return program.keys[column]; }
  std::string alias(const Program& program, size_t column) const override {
    return layouts_kind().alias(program, column);
  }
  int instruction(const Program& program, size_t column) const override { return program.configurable[column]; }

  std::string write(size_t /*column*/, ChoiceView choice) const override {
    const Tile tile = tile_in(choice);
    const std::string kernel = tile.kernel.empty() ? "" : R"("kernel":[)" + join(tile.kernel) + ']';
    const std::string output = tile.output.empty() ? "" : R"("output":[)" + join(tile.output) + ']';
    return '{' + kernel + (kernel.empty() || output.empty() ? "" : ",") + output + '}';
  }

  Choice read(const Json& value, const Program& program, size_t column, std::string_view key,
              ConfigPlace& place) const override {
    if (program.module.instructions[program.configurable[column]].is(Opcode::kReshape)) {
      place.fail(excerpt(key) + " is a reshape. Only a dot or a convolution takes a tile");
    }
    if (!value.is_object()) {
      place.fail(excerpt(key) + R"( needs a tile such as {"kernel": [256, 4], "output": [16, 4]}, but has )" +
                 shown(value));
    }
    place.note_unknown(value, schema_, key);
    return choice_of(words_of(Tile{read_bounds(value, "kernel", place), read_bounds(value, "output", place)}));
  }

  std::vector<Alteration> changes(const Program& program, const Config& choices) const override {
    std::vector<Alteration> list;
    const std::vector<bool> is_backward = backward_columns(program);
    for (size_t column = 0; column < choices.size(); ++column) {
      if (choices[column].empty()) continue;
      list.push_back({{static_cast<int>(column), Slot::kWhole},
                      "Tile " + excerpt(program.keys[column], kLongestName) + " with " + keywords_of(choices[column]),
                      is_backward[column] ? kInBackwardPass : ""});
    }
    return list;
  }

  void apply(const Program& program, const Config& choices, Module& module,
             std::vector<std::string>& /*warnings*/) const override {
    for (size_t column = 0; column < choices.size(); ++column) {
      if (choices[column].empty()) continue;
      Instruction& product = module.instructions[program.configurable[column]];
      FrontendAttributes attributes = attributes_of(choices[column]);
      for (const auto& entry : product.get(attr::kFrontendAttributes).entries) {
        if (attributes.find(entry.first).empty()) attributes.entries.push_back(entry);
      }
      product.attributes.set(attr::kFrontendAttributes, attributes);
    }
  }

  std::string jax_lines(const Program& program, const Config& choices,
                        std::vector<std::string>& warnings) const override {
    const std::vector<bool> is_backward = backward_columns(program);
    std::unordered_set<std::string> variables;
    std::string lines;
    size_t left_out = 0;
    for (size_t column = 0; column < choices.size(); ++column) {
      if (choices[column].empty()) continue;
      const std::string keywords = keywords_of(choices[column]);
      lines += "\n# " + source_prefix(program.module, program.configurable[column]) +
               excerpt(program.keys[column], kLongestName);
      if (is_backward[column]) {
        lines += " cannot be given " + keywords + ": " + kInBackwardPass + '\n';
        ++left_out;
        continue;
      }
      lines +=
          '\n' + variable_name(program.keys[column], "_tile", variables) + " = set_xla_metadata(" + keywords + ")\n";
    }
    if (lines.empty()) return lines;
    if (left_out > 0) {
      warnings.push_back("Source code cannot tile a product of the backward pass, so " + std::to_string(left_out) +
                         " of the tiles are left out. hlorank's Python module can apply them all.");
    }
    const bool has_gradients = std::ranges::find(is_backward, true) != is_backward.end();
    return std::string("# Put each product alone in a `with` block of its tile.\n") +
           (has_gradients
                ? "# A block would tile the product's gradients too. Where it has any, tag its result instead:\n"
                  "#   y = set_xla_metadata(x @ w, kernel_window_bounds=..., output_window_bounds=...)\n"
                : "") +
           "from jax.experimental.xla_metadata import set_xla_metadata\n" + lines;
  }

 private:
  Schema schema_{{"kernel", "output"}, R"(a forced tile has "kernel" and "output")"};
};

}  // namespace

const Kind& tiles_kind() {
  static const TilesKind kind;
  return kind;
}

const Kind& tile_kind() {
  static const TileKind kind;
  return kind;
}

size_t add_tile(ConfigSet& tiles, const Tile& tile, double runtime_ns) {
  const size_t config = tiles.add({words_of(tile)}, runtime_ns);
  tiles.mark_default(config, false);
  return config;
}

}  // namespace hlorank
