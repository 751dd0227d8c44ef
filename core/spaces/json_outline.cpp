#include "spaces/json_outline.hpp"

namespace hlorank {

char JsonOutline::peek() {
  while (at_ != end_ && (*at_ == ' ' || *at_ == '\n' || *at_ == '\r' || *at_ == '\t')) ++at_;
  return at_ == end_ ? '\0' : *at_;
}

bool JsonOutline::open() {
  const char closing_bracket = *at_++ == '{' ? '}' : ']';
  if (peek() != closing_bracket) return true;
  ++at_;
  return false;
}

bool JsonOutline::next(char closing_bracket) {
  const char found = peek();
  if (found != ',' && found != closing_bracket) throw Unusual();
  ++at_;
  peek();
  return found == ',';
}

std::string_view JsonOutline::key() {
  if (peek() != '"') throw Unusual();
  const char* const begin = at_ + 1;
  if (skip_string()) throw Unusual();
  const std::string_view name(begin, at_ - 1 - begin);
  if (peek() != ':') throw Unusual();
  ++at_;
  return name;
}

bool JsonOutline::skip_string() {
  bool has_escape = false;
  for (const char* at = at_ + 1; at != end_; ++at) {
    if (*at == '"') {
      at_ = at + 1;
      return has_escape;
    }
    if (*at != '\\') continue;
    has_escape = true;
    if (++at == end_) break;
  }
  throw Unusual();
}

void JsonOutline::skip_value() {
  size_t depth = 0;
  for (const char* at = at_; at != end_ && *at != '/';) {
    const char c = *at;
    const bool closes = c == '}' || c == ']';
    if (depth == 0 && (closes || c == ',')) {
      at_ = at;
      return;
    }
    if (c == '"') {
      at_ = at;
      skip_string();
      at = at_;
      continue;
    }
    depth += static_cast<size_t>(c == '{' || c == '[') - static_cast<size_t>(closes);
    ++at;
  }
  throw Unusual();
}

}  // namespace hlorank
