#pragma once

#include <string>
#include <string_view>

namespace hlorank {

// Drops a byte order mark and converts UTF-16. The result points into `bytes` or `storage`.
std::string_view to_utf8(std::string_view bytes, std::string& storage);

// Also makes line ends "\n", and blanks what a terminal or a logger put round the text, so that lines keep their
// numbers. A module that is shown as a string literal is unescaped.
std::string_view to_plain_text(std::string_view bytes, std::string& storage);

// What a Markdown fence near the start holds, from the end of its opening line; else all of the text.
std::string_view without_fence(std::string_view text);

}  // namespace hlorank
