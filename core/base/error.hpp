#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace hlorank {

enum class ErrorCode : uint8_t {
  kInvalidInput,
  kUnsupportedFormat,
  kInvalidConfig,
  kInvalidModel,
  kLimitExceeded,
  kUsage,
};

// The spelling that the JavaScript API exposes as `error.code`.
constexpr std::string_view error_code_name(ErrorCode code) {
  switch (code) {
    case ErrorCode::kInvalidInput:
      return "invalid-input";
    case ErrorCode::kUnsupportedFormat:
      return "unsupported-format";
    case ErrorCode::kInvalidConfig:
      return "invalid-config";
    case ErrorCode::kInvalidModel:
      return "invalid-model";
    case ErrorCode::kLimitExceeded:
      return "limit-exceeded";
    case ErrorCode::kUsage:
      return "usage";
  }
  return "invalid-input";
}

// A failure that the user can act on. The message is complete by itself: the cause, the place and the way out.
class Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message, int line = 0, int column = 0)
      : std::runtime_error(message), code_(code), line_(line), column_(column) {}

  ErrorCode code() const { return code_; }
  int line() const { return line_; }      // From 1; 0 when the place is not in text.
  int column() const { return column_; }  // Likewise.

 private:
  ErrorCode code_;
  int line_;
  int column_;
};

}  // namespace hlorank
