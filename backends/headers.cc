#include "backends/headers.h"

#include <re2/re2.h>

#include <set>

#include "core/digest.h"

namespace winnow {
namespace {

constexpr uint64_t kMostHeaderBytes = 256 << 20;

class Scan {
 public:
  Scan(Path root, std::vector<Path> directories)
      : root_(std::move(root)), directories_(std::move(directories)) {}

  // Looks for the name in `near` and in all the include directories.
  void Want(const std::string& name, const Path& near) {
    Consider(name, near);
    if (!searched_.insert(name).second) return;
    for (const Path& directory : directories_) Consider(name, directory);
  }

  StatusOr<std::string> Finish() {
    static const RE2 include(
        R"re(#\s*(?:include(?:_next)?|embed)(?:\s*["<]([^">\n]+)[">]|[ \t]+[A-Z_a-z]\w*[ \t]*(?:[(/\r\n]|$)))re",
        RE2::Latin1);
    while (!unread_.empty()) {
      const Path file = std::move(unread_.back());
      unread_.pop_back();
      ASSIGN_OR_RETURN(const std::string text, ReadFile(file, kMostHeaderBytes));
      digest_.Add(text);
      re2::StringPiece rest = text;
      for (std::string name; RE2::FindAndConsume(&rest, include, &name);) {
        if (!name.empty()) {
          Want(name, file.parent_path());
        } else if (file.native().starts_with(root_.native())) {
          WantWholeJob();
        }
      }
    }
    return digest_.Hex();
  }

 private:
  void Consider(const std::string& name, const Path& directory) {
    const Path file = directory / name;
    std::error_code error;
    if (!IsFile(file) || !seen_.insert(canonical(file, error)).second) return;
    digest_.Add(name);
    unread_.push_back(file);
  }

  // An #include of a macro may name any of the job's files.
  void WantWholeJob() {
    std::set<Path> files;
    std::error_code error;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(root_, error)) {
      if (entry.path().filename().native().starts_with(".winnow")) continue;  // Not the job's.
      files.insert(entry.path().lexically_relative(root_));
    }
    for (const Path& file : files) Consider(file, root_);
  }

  const Path root_;
  const std::vector<Path> directories_;
  std::set<std::string> searched_;
  std::set<Path> seen_;
  std::vector<Path> unread_;
  Digest digest_;
};

}  // namespace

StatusOr<std::string> DigestWithHeaders(const Path& root, std::span<const std::string> files,
                                        std::span<const std::string> options,
                                        std::vector<Path> include_directories) {
  static const RE2 directory_flag("(?:-I|-isystem|-iquote|-idirafter|--include-path)[= ]?(.*)");
  static const RE2 file_flag("(?:-include|-imacros|--pre-include)[= ]?(.*)");
  std::vector<std::string> names(files.begin(), files.end());
  for (size_t i = 0; i < options.size(); ++i) {
    std::string value;
    if (RE2::FullMatch(options[i], directory_flag, &value)) {
      if (value.empty() && i + 1 < options.size()) value = options[++i];
      include_directories.push_back(root / value);
    } else {
      // A bare word may be a file too: the value of the option before it, or one to link.
      names.push_back(RE2::FullMatch(options[i], file_flag, &value) ? value : options[i]);
    }
  }
  Scan scan(root, std::move(include_directories));
  for (const std::string& name : names) scan.Want(name, root);
  return scan.Finish();
}

}  // namespace winnow
