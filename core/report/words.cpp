#include "report/words.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <span>

#include "base/text.hpp"

namespace hlorank::words {
namespace {

std::string printed(const char* format, double number) {
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), std::abs(number) < 1e15 ? format : "%.3g", number);
  return text.data();
}

std::string scaled(double amount, double step, std::span<const char* const> units) {
  size_t unit = 0;
  for (; std::abs(amount) >= step && unit + 1 < units.size(); ++unit) amount /= step;
  const double size = std::abs(amount);
  return printed(unit == 0 || size >= 99.95 ? "%.0f" : size >= 9.995 ? "%.1f" : "%.2f", amount) + ' ' + units[unit];
}

}  // namespace

std::string bytes(double count) { return scaled(count, 1024, std::array{"B", "KiB", "MiB", "GiB", "TiB", "PiB"}); }

std::string duration(double microseconds) {
  return scaled(microseconds * 1e3, 1000, std::array{"ns", "µs", "ms", "s"});
}

std::string percent(double share) { return printed(std::abs(share) < 0.0995 ? "%.1f" : "%.0f", 100 * share) + '%'; }

std::string count(double number) {
  if (number < 100 && number != std::round(number)) return printed("%.2f", number);
  std::string digits = printed("%.0f", number);
  for (auto place = std::ssize(digits) - 3; place > 0 && number < 1e15; place -= 3) digits.insert(place, ",");
  return digits;
}

std::string plural(double number, std::string_view noun) {
  std::string text = count(number) + ' ' + std::string(noun);
  if (number == 1) return text;
  return noun.ends_with("py") ? text.substr(0, text.size() - 1) + "ies" : text + 's';
}

std::string sizes(const Shape& shape) {
  if (!shape.is_tuple()) return excerpt(shape.type) + '[' + excerpt(join(shape.dims), 200) + ']';
  constexpr size_t kShown = 2;
  std::string text = "(";
  for (size_t place = 0; place < std::min(kShown, shape.elements.size()); ++place) {
    const Shape& element = shape.elements[place];
    text += (place > 0 ? ", " : "") + (element.is_tuple() ? "(...)" : sizes(element));
  }
  return text + (shape.elements.size() > kShown ? ", ...)" : ")");
}

std::string layout(const Shape& shape) { return shape.minor_to_major.empty() ? "" : braced(shape.minor_to_major); }

std::string source(const std::optional<SourceLocation>& location) {
  if (!location) return "";
  // The folder tells two files of one name apart; the rest of the path only takes room.
  const std::string& path = location->file;
  const size_t slash = path.rfind('/');
  const size_t start = slash == std::string::npos || slash == 0 ? 0 : path.rfind('/', slash - 1) + 1;
  return excerpt(path.substr(start), 100) + ':' + std::to_string(location->line);
}

std::string at(const Place& place) {
  const std::string where = place.source ? source(place.source) : excerpt(place.op_name, 100);
  return where.empty() ? "" : " (" + where + ')';
}

std::string_view name(Evidence evidence) {
  return std::array{"predicted", "compiled", "measured"}[static_cast<size_t>(evidence)];
}

std::string_view name(Bound bound) {
  return std::array{"arithmetic", "memory", "communication", "copying"}[static_cast<size_t>(bound)];
}

std::string_view name(Cause cause) {
  return std::array{"argument", "result",  "loop",     "overwrite", "custom-kernel",
                    "pin",      "reshape", "mismatch", "transfer",  "short-batch"}[static_cast<size_t>(cause)];
}

}  // namespace hlorank::words
