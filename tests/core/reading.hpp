#pragma once

#include <catch2/catch_test_macros.hpp>
#include <filesystem>
#include <string>
#include <string_view>

#include "base/error.hpp"
#include "ir/module.hpp"
#include "trainer/files.hpp"

// Shared by the tests that read programs.
namespace hlorank {

constexpr double kMiB = 1 << 20;

inline std::string repeated(std::string_view part, int times) {
  std::string text;
  for (int i = 0; i < times; ++i) text += part;
  return text;
}

inline std::filesystem::path fixture_path(std::string_view name) {
  return std::filesystem::path(HLORANK_ROOT) / "tests/fixtures/formats" / name;
}

inline std::string fixture(std::string_view name) { return read_file(fixture_path(name)); }

// One module of constructs.hlo.
inline Module construct(const std::string& name) {
  return load_program(fixture_path("constructs.hlo"), {.module = name}).module;
}

inline int index_of(const Module& module, std::string_view name) {
  for (int index = 0; index < std::ssize(module.instructions); ++index) {
    if (module.instructions[index].name == name) return index;
  }
  FAIL("No instruction is named " << name);
  return -1;
}

template <class Action>
Error error_of(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    return error;
  }
  FAIL("It was accepted");
  return {ErrorCode::kUsage, ""};
}

inline void check_mentions(const std::string& message, std::string_view words) {
  INFO(message << "\nshould mention: " << words);
  CHECK(message.find(words) != std::string::npos);
}

inline std::string replaced(std::string text, std::string_view old_part, std::string_view new_part) {
  REQUIRE(text.find(old_part) != std::string::npos);
  for (size_t at = text.find(old_part); at != std::string::npos; at = text.find(old_part, at + new_part.size())) {
    text.replace(at, old_part.size(), new_part);
  }
  return text;
}

}  // namespace hlorank
