// Configs files, for a program with an ambiguous name and a scalar tensor.
#include <optional>

#include "tests/fuzz/check.hpp"

using namespace hlorank;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const Program program = make_program(parse_module(R"(
    inner {
      x = f32[1] parameter(0)
      flat = f32[] reshape(x)
    }
    ENTRY main {
      x = f32[2,3,4] parameter(0)
      flat = f32[6,4] reshape(x)
      dot.3 = f32[6,6] dot(flat, flat), lhs_contracting_dims={1}, rhs_contracting_dims={1}
    })"),
                                              "hlo-text");
  const auto read = [&](std::string_view bytes) -> std::optional<ConfigsFile> {
    try {
      return read_configs(bytes, program);
    } catch (const Error&) {
      return std::nullopt;
    }
  };
  const std::string_view bytes = fuzz::view(data, size);
  const std::optional<ConfigsFile> file = read(bytes);
  if (!file) return 0;
  fuzz::check_configs(program, file->configs);

  // A comment keeps a file from the quick way of reading.
  if ((bytes[0] != '{' && bytes[0] != '[') || bytes[1] == '\0' || bytes.find("```") != std::string_view::npos) return 0;
  const std::optional<ConfigsFile> plain = read("/**/" + std::string(bytes));
  fuzz::require(plain && plain->configs.size() == file->configs.size(), "both ways find the same configs");
  fuzz::require(plain->warnings.size() == file->warnings.size(), "and as much to warn of");
  for (size_t config = 0; config < file->configs.size(); ++config) {
    fuzz::require(plain->configs.config(config) == file->configs.config(config), "with the same choices");
  }
  return 0;
}
