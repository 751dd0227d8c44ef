#include "trainer/sources.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <mutex>
#include <set>
#include <string_view>
#include <system_error>

#include "base/error.hpp"
#include "trainer/files.hpp"
#include "trainer/parallel.hpp"

namespace hlorank {
namespace {

namespace fs = std::filesystem;

Split split_named(const fs::path& folder) {
  if (folder == "train") return Split::kTrain;
  if (folder == "valid") return Split::kValid;
  return folder == "test" ? Split::kTest : Split::kNone;
}

DataFile parse_argument(const std::string& argument) {
  std::error_code ignored;
  if (fs::exists(argument, ignored)) return {argument};
  const size_t mark = argument.rfind('@');
  if (mark == std::string::npos || !fs::exists(argument.substr(0, mark), ignored)) {
    throw Error(ErrorCode::kInvalidInput, "There is no file or folder named " + argument + ".");
  }
  char* end = nullptr;
  const double weight = std::strtod(argument.c_str() + mark + 1, &end);
  if (*end != '\0' || !std::isnormal(weight) || weight < 0) {
    throw Error(ErrorCode::kUsage, "The weight in " + argument + " must be a number above 0, as in DATA@2.5.");
  }
  return {argument.substr(0, mark), weight};
}

// The official tree is layout/SOURCE/SEARCH/SPLIT/ and tile/xla/SPLIT/. Empty for a file that is not in it.
std::string collection_of(const fs::path& path) {
  fs::path folder = fs::absolute(path).lexically_normal().parent_path();
  if (split_named(folder.filename()) == Split::kNone) return {};
  std::string collection;
  for (const std::string_view top : {"", "tile", "layout"}) {
    folder = folder.parent_path();
    collection.insert(0, folder.filename().string() + ":");
    if (!top.empty() && folder.filename() == top) return collection;
  }
  return {};
}

class Matcher {
 public:
  explicit Matcher(const NameFilter& filter) : filter_(filter) {}

  bool admits(const GraphNames& names, const std::string& module) {
    const std::scoped_lock lock(mutex_);
    const auto any_matches = [&](const std::vector<std::string>& patterns) {
      bool any = false;
      for (const std::string& pattern : patterns) {
        for (const std::string* name : {&names.id, &names.name, &names.program, &module}) {
          if (pattern != *name && fnmatch(pattern.c_str(), name->c_str(), 0) != 0) continue;
          matched_.insert(pattern);
          any = true;
        }
      }
      return any;
    };
    const bool wanted = any_matches(filter_.only) || filter_.only.empty();
    return !any_matches(filter_.except) && wanted;
  }

  std::vector<std::string> unmatched() const {
    std::vector<std::string> patterns = filter_.only;
    patterns.insert(patterns.end(), filter_.except.begin(), filter_.except.end());
    std::erase_if(patterns, [&](const std::string& pattern) { return matched_.contains(pattern); });
    return patterns;
  }

 private:
  const NameFilter& filter_;
  std::mutex mutex_;
  std::set<std::string> matched_;
};

}  // namespace

std::vector<DataFile> find_data(std::span<const std::string> arguments) {
  std::vector<DataFile> files;
  std::set<fs::path> seen;
  for (const std::string& argument : arguments) {
    const DataFile source = parse_argument(argument);
    const std::vector<fs::path> paths = list_data_files(source.path);
    if (paths.empty()) {
      throw Error(ErrorCode::kInvalidInput, source.path.string() +
                                                " holds no data. Give a folder of .npz or .pb files, or "
                                                "of NAME.hlo with NAME.configs.json.");
    }
    for (const fs::path& path : paths) {
      std::error_code error;
      const fs::path real = fs::canonical(path, error);
      if (!seen.insert(error ? path : real).second) continue;
      DataFile file{path, source.weight};
      for (const fs::path& folder : path.lexically_relative(source.path).parent_path()) {
        if (split_named(folder) != Split::kNone) file.split = split_named(folder);
      }
      files.push_back(std::move(file));
    }
  }
  return files;
}

std::vector<DataFile> in_split(std::vector<DataFile> files, Split split) {
  std::erase_if(files, [&](const DataFile& file) { return file.split != split && file.split != Split::kNone; });
  return files;
}

GraphNames names_of(const fs::path& path, const Program& program, bool one_of_several) {
  const std::string stem = (path.extension() == ".gz" ? path.stem() : path).stem().string();
  const std::string name = one_of_several ? stem + "/" + program.module.name : stem;
  const std::string collection = collection_of(path);
  // The official tile files are named MODEL_FINGERPRINT.
  return {collection + name, name, collection.starts_with("tile:") ? name.substr(0, name.rfind('_')) : name};
}

ReadOutcome for_each_graph(std::span<const DataFile> files, const ReadSettings& settings,
                           const std::function<void(size_t, const GraphNames&, const Program&)>& use) {
  Matcher matcher(settings.filter);
  std::vector<std::string> faults(files.size());
  std::mutex progress;
  size_t done = 0;
  parallel_for(files.size(), settings.threads, [&](size_t file) {
    const fs::path& path = files[file].path;
    try {
      const std::vector<Program> programs = load_programs(path);
      std::multiset<std::string> used;
      for (const Program& program : programs) {
        GraphNames names = names_of(path, program, programs.size() > 1);
        used.insert(names.name);
        if (const size_t count = used.count(names.name); count > 1) {
          for (std::string* name : {&names.id, &names.name}) *name += "#" + std::to_string(count);
        }
        if (matcher.admits(names, program.module.name)) use(file, names, program);
      }
    } catch (const Error& error) {
      const std::string message = error.what();
      faults[file] = message.find(path.string()) == std::string::npos ? path.string() + ": " + message : message;
    }
    const std::scoped_lock lock(progress);
    if (settings.on_progress) settings.on_progress(++done);
  });
  std::erase(faults, "");
  return {std::move(faults), matcher.unmatched()};
}

}  // namespace hlorank
