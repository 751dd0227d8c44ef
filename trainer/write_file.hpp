#pragma once

#include <filesystem>
#include <string_view>

namespace hlorank {

// Replaces the file in one step: whenever the process dies, it holds either all the old bytes or all the new.
void write_file(const std::filesystem::path& path, std::string_view bytes);

// Throws the error that write_file would, before hours are spent on the contents.
void check_writable(const std::filesystem::path& path);

}  // namespace hlorank
