#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>

#include "base/error.hpp"
#include "configs/program.hpp"
#include "formats/read.hpp"
#include "formats/tpugraphs_encoding.hpp"
#include "ir/parser.hpp"
#include "ir/printer.hpp"
#include "ir/source.hpp"
#include "spaces/configs_file.hpp"

// What must hold of anything that a reader accepts. A reader may throw Error, and nothing else.
namespace hlorank::fuzz {

inline void require(bool holds, const char* claim) {
  if (holds) return;
  std::fprintf(stderr, "Broken: %s\n", claim);
  std::abort();
}

inline std::string_view view(const uint8_t* data, size_t size) { return {reinterpret_cast<const char*>(data), size}; }

// Files laid end to end, each after "@@NAME\n".
inline void add_files(ProgramReader& reader, std::string_view bytes) {
  while (bytes.starts_with("@@")) {
    const size_t name_end = std::min(bytes.find('\n'), bytes.size() - 1);
    reader.begin_file(std::string(bytes.substr(2, name_end - 2)));
    bytes.remove_prefix(name_end + 1);
    const std::string_view file = bytes.substr(0, bytes.find("@@"));
    constexpr size_t kPiece = 61;  // Splits headers and items.
    for (size_t at = 0; at < file.size(); at += kPiece) reader.append(file.substr(at, kPiece));
    reader.end_file();
    bytes.remove_prefix(file.size());
  }
}

inline void check_module(const Module& module) {
  for (int index = 0; index < std::ssize(module.instructions); ++index) {
    const Instruction& instruction = module.instructions[index];
    const Computation& computation = module.computations.at(instruction.computation);
    require(index >= computation.begin && index < computation.end, "an instruction lies in its computation");
    require(computation.root >= computation.begin && computation.root < computation.end, "so does the root");
    for (const int operand : instruction.operands) {
      require(operand >= computation.begin && operand < index, "operands come first, in the same computation");
    }
    source_of(module, index);
  }
  encode_tpugraphs(module);
  const std::string text = print_module(module);
  try {
    require(print_module(parse_module(text)) == text, "printed text is read back the same");
  } catch (const Error& error) {
    require(error.code() == ErrorCode::kLimitExceeded, error.what());
  }
}

inline void check_configs(const Program& program, const ConfigSet& configs) {
  for (size_t config = 0; config < configs.size() && config < 4; ++config) {
    try {
      ConfigSet again(configs.sections());  // A kind that it leaves blank is not written.
      again.add_from(read_configs(config_json(program, {&configs, config}), program).configs, 0);
      require(again.config(0) == configs.config(config), "a config is read back the same");
    } catch (const Error& error) {
      require(false, error.what());
    }
  }
}

template <class Read>
int check_program(const Read& read) {
  Program program;
  try {
    program = read();
  } catch (const Error&) {
    return 0;
  }
  check_module(program.module);
  check_configs(program, program.configs);
  return 0;
}

}  // namespace hlorank::fuzz
