#include "trainer/write_file.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <string>
#include <system_error>

#include "base/error.hpp"

namespace hlorank {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(const fs::path& path, int error) {
  throw Error(ErrorCode::kInvalidInput, "Cannot write " + path.string() + ": " +
                                            std::generic_category().message(error) +
                                            ". Name a file in a folder that exists, can be written to and has room.");
}

// Such as /dev/null or a pipe, which must not be replaced.
bool is_special(const fs::path& path) {
  std::error_code ignored;
  return fs::is_other(path, ignored);
}

fs::path draft_of(const fs::path& path) { return path.string() + ".partial"; }

// Returns errno, or 0.
int write_through(const fs::path& path, std::string_view bytes) {
  std::FILE* file = std::fopen(path.c_str(), "wb");
  if (file == nullptr) return errno;
  const bool written = std::fwrite(bytes.data(), 1, bytes.size(), file) == bytes.size() && std::fflush(file) == 0;
  const int error = written && (is_special(path) || fsync(fileno(file)) == 0) ? 0 : errno;
  return std::fclose(file) != 0 && error == 0 ? errno : error;
}

}  // namespace

void write_file(const fs::path& path, std::string_view bytes) {
  if (is_special(path)) {
    if (const int error = write_through(path, bytes)) fail(path, error);
    return;
  }
  const fs::path draft = draft_of(path);
  int error = write_through(draft, bytes);
  if (error == 0 && std::rename(draft.c_str(), path.c_str()) != 0) error = errno;
  if (error == 0) return;
  std::remove(draft.c_str());
  fail(path, error);
}

void check_writable(const fs::path& path) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) fail(path, EISDIR);
  if (is_special(path)) return;
  if (const int error = write_through(draft_of(path), "")) fail(path, error);
  std::remove(draft_of(path).c_str());
}

}  // namespace hlorank
