#pragma once

#include <cstddef>
#include <exception>
#include <string_view>

namespace hlorank {

// Finds where the parts of JSON text end, many times faster than a parser. It neither checks nor decodes a value.
class JsonOutline {
 public:
  // For text that is damaged, or has comments or escaped keys. A parser can say more.
  struct Unusual : std::exception {};

  explicit JsonOutline(std::string_view text) : at_(text.data()), end_(text.data() + text.size()) {}

  const char* place() const { return at_; }
  char peek();  // Past any space. 0 at the end.

  // A loop over an object or a list is `for (bool more = open(); more; more = next(bracket))`.
  bool open();  // False if it is empty.
  bool next(char closing_bracket);

  std::string_view key();  // Without its quotes, and passes the colon.
  void skip_value();

 private:
  bool skip_string();  // Whether it has an escape.

  const char* at_;
  const char* end_;
};

}  // namespace hlorank
