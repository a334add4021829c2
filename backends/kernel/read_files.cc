#include "backends/kernel/read_files.h"

#include <re2/re2.h>

#include <algorithm>
#include <system_error>
#include <utility>

namespace winnow {
namespace {

constexpr size_t kMaxHeaders = 10'000;
constexpr uint64_t kMaxSourceBytes = 256 << 20;

bool Holds(const Path& directory, const Path& path) {
  return *path.lexically_relative(directory).begin() != "..";
}

// Appends the file's text to the tree's, and the headers that it is the first to include to
// `found`.
Status Scan(const Path& file, SourceTree& tree, std::vector<Path>& found) {
  static const RE2 directive(
      R"((?:^|[\r\n]|\xef\xbb\xbf|\*/)[ \t]*#[ \t]*include[ \t]*(["<])([^">\r\n]+)[">])",
      RE2::Latin1);
  ASSIGN_OR_RETURN(const std::string text, ReadFile(file, kMaxSourceBytes));
  tree.text += text + '\n';
  if (tree.headers.size() > kMaxHeaders || tree.text.size() > kMaxSourceBytes) {
    return BadInput("{} includes over {} local headers or {} MiB", tree.source.string(),
                    kMaxHeaders, kMaxSourceBytes >> 20);
  }
  re2::StringPiece rest(text);
  std::string opener;
  std::string name;
  while (RE2::FindAndConsume(&rest, directive, &opener, &name)) {
    std::vector<Path> directories = tree.include_directories;
    if (opener == "\"") directories.insert(directories.begin(), file.parent_path());
    const auto directory =
        std::ranges::find_if(directories, [&](const Path& path) { return IsFile(path / name); });
    if (Path(name).is_absolute() && IsFile(name)) {
      return BadInput(
          "{}:{}: {} is included by its absolute path, so it cannot travel with the job; make the "
          "path relative",
          file.string(), 1 + std::count(text.data(), rest.data(), '\n'), name);
    }
    if (directory == directories.end()) continue;
    const Path header = (*directory / name).lexically_normal();
    if (std::error_code error; !equivalent(header, *directory / name, error)) {
      return BadInput("{}: the '..' in {} leaves a linked directory; use an include directory",
                      file.string(), name);
    }
    if (header != tree.source && tree.headers.insert(header).second) found.push_back(header);
  }
  return OkStatus();
}

}  // namespace

Status TakeIncludeOptions(const Path& directory, pb::Kernel::Program& program, SourceTree& tree) {
  static const RE2 search(R"((?:-I|-isystem|-iquote|--include-path)[= ]*(.*))");
  static const RE2 forced(R"((?:--?include|--pre-include|-imacros|@).*)");
  for (auto* options :
       {program.mutable_options(), program.mutable_hip_options(), program.mutable_cuda_options()}) {
    const std::vector<std::string> given(options->begin(), options->end());
    options->Clear();
    for (size_t i = 0; i < given.size(); ++i) {
      if (std::string path; RE2::FullMatch(given[i], search, &path)) {
        if (path.empty() && i + 1 < given.size()) path = given[++i];
        tree.include_directories.push_back((directory / path).lexically_normal());
      } else if (RE2::FullMatch(given[i], forced)) {
        return BadInput(
            "the option '{}' reads a file that would not travel with the job; use #include",
            given[i]);
      } else {
        *options->Add() = given[i];
      }
    }
  }
  return OkStatus();
}

Status FindHeaders(SourceTree& tree) {
  std::vector<Path> pending(tree.headers.begin(), tree.headers.end());
  pending.push_back(tree.source);
  while (!pending.empty()) {
    const Path file = std::move(pending.back());
    pending.pop_back();
    RETURN_IF_ERROR(Scan(file, tree, pending));
  }
  return OkStatus();
}

void AddSources(const SourceTree& tree, pb::Kernel::Program& program, Draft& draft) {
  std::vector<Path> needed(tree.headers.begin(), tree.headers.end());
  std::vector<Path> directories;
  for (const Path& directory : tree.include_directories) {
    const auto inside = [&](const Path& header) { return Holds(directory, header); };
    if (std::ranges::any_of(tree.headers, inside)) directories.push_back(directory);
  }
  needed.insert(needed.end(), directories.begin(), directories.end());
  Path root = tree.source.parent_path();
  for (const Path& path : needed) {
    while (!Holds(root, path)) root = root.parent_path();
  }

  // A reference's files may have another root than the kernel's, and yet the same names.
  const auto clashes = [&](const Path& path) {
    const auto taken = draft.files.find(path.lexically_relative(root));
    return taken != draft.files.end() && std::get<Path>(taken->second) != path;
  };
  const Path prefix =
      clashes(tree.source) || std::ranges::any_of(tree.headers, clashes) ? ".reference" : "";
  const auto name_of = [&](const Path& path) {
    const Path name = (prefix / path.lexically_relative(root)).lexically_normal();
    return (name.has_filename() ? name : name.parent_path()).string();
  };
  program.set_source(name_of(tree.source));
  draft.files[program.source()] = tree.source;
  program.clear_headers();
  for (const Path& header : tree.headers) {
    program.add_headers(name_of(header));
    draft.files[name_of(header)] = header;
  }
  std::ranges::sort(*program.mutable_headers());
  program.clear_include_directories();
  for (const Path& directory : directories) program.add_include_directories(name_of(directory));
}

Status AddData(const Path& path, uint64_t bytes, pb::Kernel::Fill& fill, Draft& draft) {
  std::error_code error;
  const uint64_t size = file_size(path, error);
  if (error) return BadInput("cannot read {}: {}", path.string(), error.message());
  if (size != bytes) {
    return BadInput("{} has {} bytes, but the buffer has {}; it must hold the raw elements alone",
                    path.string(), size, bytes);
  }
  const auto& names = fill.files().names();
  std::string name = names.empty() ? "" : *names.rbegin();
  // Problems often share one file, which need not be read for each.
  if (name.empty() || std::get<Path>(draft.files.at(name)) != path) {
    ASSIGN_OR_RETURN(const std::string digest, DigestFile(path));
    name = ".data/" + digest;
  }
  draft.files[name] = path;
  fill.mutable_files()->add_names(name);
  return OkStatus();
}

}  // namespace winnow
