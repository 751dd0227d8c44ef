#include "formats/sniff.hpp"

#include <algorithm>

#include "ir/lexer.hpp"

namespace hlorank {

bool contains_any(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return text.find(word) != std::string_view::npos; });
}

std::string_view without_suffix(std::string_view name, std::string_view suffix) {
  return name.ends_with(suffix) ? name.substr(0, name.size() - suffix.size()) : name;
}

// A terminal's log has bells, colours, and the backspaces of progress bars.
bool looks_binary(std::string_view bytes) {
  return std::ranges::any_of(bytes.substr(0, 4096), [](char c) {
    return static_cast<unsigned char>(c) < ' ' && !is_space(c) && c != '\a' && c != '\b' && c != '\x1b';
  });
}

bool looks_like_json(std::string_view text) {
  Lexer lexer(text);
  if (lexer.accept('{')) return lexer.peek() == '"' || lexer.peek() == '}';
  return lexer.accept('[') && (lexer.peek() == '{' || lexer.peek() == ']');
}

bool looks_like_configs(std::string_view text) {
  return looks_like_json(text) && contains_any(text, {"\"configs\"", "\"layouts\"", "\"tile\""}) &&
         !looks_like_trace(text);
}

bool looks_like_trace(std::string_view json) {
  const std::string_view head = json.substr(0, size_t{1} << 20);
  return contains_any(head, {"\"traceEvents\"", "\"displayTimeUnit\""}) ||
         (contains_any(head, {"\"ph\""}) && contains_any(head, {"\"pid\""}));
}

}  // namespace hlorank
