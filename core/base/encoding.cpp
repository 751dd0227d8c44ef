#include "base/encoding.hpp"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>

#include "base/text.hpp"

namespace hlorank {
namespace {

constexpr size_t kNone = std::string_view::npos;
constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
constexpr std::string_view kNoBreakSpace = "\xc2\xa0";

void append_utf8(std::string& out, uint32_t code) {
  if (code < 0x80) {
    out += static_cast<char>(code);
    return;
  }
  const int trailing = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  out += static_cast<char>((0xff80U >> trailing) | (code >> (6 * trailing)));
  for (int i = trailing - 1; i >= 0; --i) out += static_cast<char>(0x80 | (code >> (6 * i) & 0x3f));
}

std::string from_utf16(std::string_view bytes, bool big_endian) {
  const auto unit = [&](size_t at) -> uint32_t {
    return static_cast<uint8_t>(bytes[at + (big_endian ? 0 : 1)]) << 8 |
           static_cast<uint8_t>(bytes[at + (big_endian ? 1 : 0)]);
  };
  std::string text;
  text.reserve(bytes.size() / 2);
  for (size_t at = 0; at + 1 < bytes.size(); at += 2) {
    uint32_t code = unit(at);
    if (code >> 10 == 0x36 && at + 3 < bytes.size() && unit(at + 2) >> 10 == 0x37) {
      at += 2;
      code = 0x10000 + ((code & 0x3ff) << 10 | (unit(at) & 0x3ff));
    }
    append_utf8(text, code >> 11 == 0x1b ? 0xfffd : code);
  }
  return text;
}

// Without a byte order mark, UTF-16 shows as a zero in every other byte.
bool has_zeros_at(std::string_view bytes, size_t parity) {
  const std::string_view start = bytes.substr(0, 16);
  for (size_t at = 0; at < start.size(); ++at) {
    if ((start[at] == '\0') != (at % 2 == parity)) return false;
  }
  return start.size() >= 4;
}

// In the pattern, '0' stands for any digit, or for a space that pads a number.
bool starts_like(std::string_view text, std::string_view pattern) {
  const auto matches = [](char c, char wanted) { return wanted == '0' ? is_digit(c) || c == ' ' : c == wanted; };
  return text.size() >= pattern.size() && std::ranges::equal(text.substr(0, pattern.size()), pattern, matches);
}

std::string_view line_at(std::string_view text, size_t at) { return text.substr(at, text.find('\n', at) - at); }

// The length of "I0521 12:04:45.883483 1509 file.cc:186]", of TensorFlow's "2024-05-21 12:04:45.883483: I
// file.cc:186]", of a CI log's "2024-05-21T12:04:45.883Z" or of a Markdown quote's ">"; else 0.
size_t prefix_length(std::string_view line) {
  if (line.empty()) return 0;
  if (line[0] == '>') return std::min(line.find_first_not_of("> "), line.size());
  if (starts_like(line, "0000-00-00T00:00:00")) return std::min(line.find(' '), line.size());
  const bool is_glog = std::string_view("IWEF").find(line[0]) != kNone &&
                       (starts_like(line.substr(1), "0000 00:00:") || starts_like(line.substr(1), "00000000 00:00:"));
  if (!is_glog && !starts_like(line, "0000-00-00 00:00:00")) return 0;
  const size_t bracket = line.find(']');
  return bracket != kNone && is_digit(line[bracket - 1]) ? bracket + 1 : 0;
}

bool needs_cleaning(std::string_view text) {
  if (text.find('\r') != kNone || text.find('\x1b') != kNone || text.find(kNoBreakSpace) != kNone ||
      text.find(kByteOrderMark) != kNone) {
    return true;
  }
  for (size_t at = 0; at < text.size();) {
    const std::string_view line = line_at(text, at);
    if (prefix_length(line) > 0) return true;
    at += line.size() + 1;
  }
  return false;
}

void append_clean_line(std::string& out, std::string_view line) {
  const size_t start = out.size();
  bool in_string = false;
  for (size_t at = 0; at < line.size(); ++at) {
    const char c = line[at];
    if (c == '"' && (at == 0 || line[at - 1] != '\\')) in_string = !in_string;
    if (c == '\x1b' && line.substr(at + 1).starts_with('[')) {
      at = std::min(line.find_first_not_of("0123456789;?", at + 2), line.size());  // A terminal's colour code.
    } else if (!in_string && c == kNoBreakSpace[0] && line.substr(at).starts_with(kNoBreakSpace)) {
      out += ' ';
      ++at;
    } else if (at == 0 && line.starts_with(kByteOrderMark)) {
      at += 2;
    } else {
      out += c;
    }
  }
  // Spaces in place of prefixes keep the columns in messages right.
  for (size_t at = start; at < out.size();) {
    const size_t length = prefix_length(std::string_view(out).substr(at));
    if (length == 0) break;
    out.replace(at, length, length, ' ');
    at += length + 1;
  }
}

std::string cleaned(std::string_view text) {
  std::string clean;
  clean.reserve(text.size());
  const char line_end = text.find('\n') == kNone ? '\r' : '\n';
  for (size_t at = 0; at < text.size();) {
    const size_t end = std::min(text.find(line_end, at), text.size());
    std::string_view line = text.substr(at, end - at);
    while (line.ends_with('\r')) line.remove_suffix(1);
    append_clean_line(clean, line);
    if (end < text.size()) clean += '\n';
    at = end + 1;
  }
  return clean;
}

// Python's prompt shows a string as a literal on one line.
std::optional<std::string> from_string_literal(std::string_view text, size_t header) {
  const std::string_view line = line_at(text, header - 1);
  if (!line.starts_with('\'') && !line.starts_with('"')) return std::nullopt;
  const size_t close = line.rfind(line[0]);
  if (close == 0 || line.find("\\n") > close) return std::nullopt;
  return std::string(text.substr(0, header - 1)) + '\n' + unquote(line.substr(0, close + 1)) +
         std::string(text.substr(header - 1 + line.size()));
}

// Launchers and pagers put such as "[rank0]: " or a line number before every line. The header's line shows what.
std::optional<std::string> without_repeated_prefix(std::string_view text, size_t header) {
  const size_t line_start = text.rfind('\n', header) + 1;
  std::string pattern(text.substr(line_start, header - line_start));
  if (std::ranges::all_of(pattern, is_space) || pattern.find("//") != kNone) return std::nullopt;
  while (is_space(pattern.back())) pattern.pop_back();
  std::ranges::replace_if(pattern, [](char c) { return is_digit(c) || c == ' '; }, '0');
  const size_t next_line = std::min(header + line_at(text, header).size() + 1, text.size());
  const std::string_view sample = text.substr(next_line, pattern.size());
  if (!starts_like(sample, pattern) || std::ranges::all_of(sample, is_space)) return std::nullopt;
  std::string stripped(text);
  for (size_t at = 0; at < text.size(); at += line_at(text, at).size() + 1) {
    if (starts_like(line_at(text, at), pattern)) stripped.replace(at, pattern.size(), pattern.size(), ' ');
  }
  return stripped;
}

}  // namespace

std::string_view to_utf8(std::string_view bytes, std::string& storage) {
  const bool big_endian = bytes.starts_with("\xfe\xff") || has_zeros_at(bytes, 0);
  if (big_endian || bytes.starts_with("\xff\xfe") || has_zeros_at(bytes, 1)) {
    bytes = storage = from_utf16(bytes, big_endian);
  }
  if (bytes.starts_with(kByteOrderMark)) bytes.remove_prefix(kByteOrderMark.size());
  return bytes;
}

std::string_view without_fence(std::string_view text) {
  constexpr size_t kLongestPreface = 4096;
  const size_t open = text.substr(0, kLongestPreface).find("```");
  if (open == kNone || text.substr(0, open).find('{') != kNone) return text;
  const size_t start = text.find('\n', open);
  if (start == kNone) return text;
  const size_t close = std::min(text.find("\n```", start), text.rfind("```"));
  return text.substr(start, close > start ? close - start : kNone);
}

std::string_view to_plain_text(std::string_view bytes, std::string& storage) {
  std::string_view text = to_utf8(bytes, storage);
  if (needs_cleaning(text)) text = storage = cleaned(text);
  const size_t header = text.find("HloModule ");
  if (header == 0 || header == kNone) return text;
  std::optional<std::string> unwrapped = from_string_literal(text, header);
  if (!unwrapped) unwrapped = without_repeated_prefix(text, header);
  if (unwrapped) text = storage = std::move(*unwrapped);
  return text;
}

}  // namespace hlorank
