#include "backends/kernel/rtc_role.h"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <optional>
#include <vector>

#include "backends/kernel/compiler.pb.h"
#include "backends/kernel/toolchain.h"

namespace winnow {
namespace {

// The two libraries differ in little but their prefix. Each function returns 0 for success.
struct Rtc {
  using Program = struct Opaque*;
  using GetSize = int (*)(Program, size_t*);
  using GetBytes = int (*)(Program, char*);

  std::string path;
  int (*version)(int* major, int* minor);
  const char* (*error_text)(int);
  int (*create)(Program*, const char* text, const char* name, int, const char**, const char**);
  int (*destroy)(Program*);
  int (*add_name)(Program, const char*);
  int (*lowered_name)(Program, const char*, const char**);
  int (*compile)(Program, int count, const char** options);
  GetSize log_size;
  GetBytes log;
  GetSize image_size;
  GetBytes image;
};

// A toolkit that the environment names comes first.
std::vector<Path> Candidates(bool hip, const Path& home) {
  const std::vector<const char*> names =
      hip ? std::vector{"libhiprtc.so", "libhiprtc.so.7", "libhiprtc.so.6"}
          : std::vector{"libnvrtc.so", "libnvrtc.so.13", "libnvrtc.so.12"};
  std::vector<Path> directories = {"", hip ? "/opt/rocm/lib" : "/usr/local/cuda/lib64"};
  if (const char* root = std::getenv(hip ? "ROCM_PATH" : "CUDA_HOME"); root && *root) {
    directories.insert(directories.begin(), {Path(root) / "lib64", Path(root) / "lib"});
  }
  if (!home.empty()) directories = {home / "lib64", home / "lib"};
  std::vector<Path> candidates;
  for (const Path& directory : directories) {
    for (const char* name : names) candidates.push_back(directory / name);
  }
  return candidates;
}

StatusOr<Rtc> Load(bool hip, const Path& home) {
  void* library = nullptr;
  std::string cause;
  for (const Path& candidate : Candidates(hip, home)) {
    library = dlopen(candidate.c_str(), RTLD_LAZY | RTLD_LOCAL);
    if (library) break;
    const std::string error = dlerror();
    if (cause.empty() || (candidate.is_absolute() && exists(candidate))) cause = error;
  }
  if (!library) return Broken("{}", cause);

  Rtc rtc;
  link_map* loaded = nullptr;
  dlinfo(library, RTLD_DI_LINKMAP, static_cast<void*>(&loaded));
  rtc.path = absolute(Path(loaded->l_name));
  Status status;
  const auto find = [&]<typename Function>(Function& function, const char* name) {
    const std::string symbol = (hip ? "hiprtc" : "nvrtc") + std::string(name);
    function = reinterpret_cast<Function>(dlsym(library, symbol.c_str()));
    if (!function) status = Broken("{} is too old to have {}", rtc.path, symbol);
  };
  find(rtc.version, "Version");
  find(rtc.error_text, "GetErrorString");
  find(rtc.create, "CreateProgram");
  find(rtc.destroy, "DestroyProgram");
  find(rtc.add_name, "AddNameExpression");
  find(rtc.lowered_name, "GetLoweredName");
  find(rtc.compile, "CompileProgram");
  find(rtc.log_size, "GetProgramLogSize");
  find(rtc.log, "GetProgramLog");
  find(rtc.image_size, hip ? "GetCodeSize" : "GetCUBINSize");
  find(rtc.image, hip ? "GetCode" : "GetCUBIN");
  RETURN_IF_ERROR(status);
  return rtc;
}

std::vector<std::string> LoadedLibraries() {
  std::vector<std::string> paths;
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t, void* out) {
        static_cast<std::vector<std::string>*>(out)->emplace_back(info->dlpi_name);
        return 0;
      },
      &paths);
  return paths;
}

std::string Fetch(Rtc::Program program, Rtc::GetSize get_size, Rtc::GetBytes get_bytes) {
  size_t size = 0;
  if (get_size(program, &size) != 0 || size == 0) return {};
  std::string bytes(size, '\0');
  return get_bytes(program, bytes.data()) == 0 ? bytes : std::string();
}

pb::Compiled CompileWith(const Rtc& rtc, const pb::RtcRequest& request,
                         std::vector<const char*> options) {
  for (const std::string& option : request.options()) options.push_back(option.c_str());
  const char* kernel = request.kernel().c_str();
  const char* symbol = nullptr;
  Rtc::Program program = nullptr;
  int error =
      rtc.create(&program, request.text().c_str(), request.file().c_str(), 0, nullptr, nullptr);
  if (error == 0) error = rtc.add_name(program, kernel);
  if (error == 0) error = rtc.compile(program, static_cast<int>(options.size()), options.data());
  if (error == 0) error = rtc.lowered_name(program, kernel, &symbol);

  pb::Compiled compiled;
  if (error != 0) {
    std::string log = Fetch(program, rtc.log_size, rtc.log);
    std::erase(log, '\0');
    *compiled.mutable_failure() =
        Refusal(log.empty() ? fmt::format("error: {}", rtc.error_text(error)) : log);
  } else if (std::string image = Fetch(program, rtc.image_size, rtc.image); image.empty()) {
    *compiled.mutable_failure() =
        Refusal("error: no machine code came out; remove the option that asks for another form");
  } else {
    compiled.set_image(std::move(image));
    compiled.set_symbol(symbol);
  }
  if (program) rtc.destroy(&program);
  return compiled;
}

pb::Compiled CompileForCuda(const Rtc& rtc, const pb::RtcRequest& request) {
  std::pair version(0, 0);
  rtc.version(&version.first, &version.second);
  std::vector<const char*> options;
  // To reach its own cache, NVRTC would start the driver.
  if (version >= std::pair(12, 9)) options.push_back("--no-cache");
  if (version >= std::pair(12, 4)) {
    // Leaving out the declarations of textures and of the runtime saves milliseconds. A source
    // that needs them fails in the front end, and is compiled again.
    options.push_back("--minimal");
    pb::Compiled compiled = CompileWith(rtc, request, options);
    if (!compiled.has_failure() || compiled.failure().message().starts_with("ptxas"))
      return compiled;
    options.pop_back();
  }
  return CompileWith(rtc, request, options);
}

int Main(Channel& parent) {
  const std::vector<std::string> own = LoadedLibraries();
  std::optional<StatusOr<Rtc>> loaded;
  return Serve(parent, [&](std::string_view bytes) {
    pb::RtcRequest request;
    request.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()));
    if (!loaded) loaded = Load(request.hip(), request.home());
    if (loaded->ok() && chdir(request.directory().c_str()) != 0) {
      loaded = ErrnoError("enter " + request.directory());
    }
    pb::RtcReply reply;
    if (!loaded->ok()) {
      reply.set_missing(Message(loaded->status()));
      return reply.SerializeAsString();
    }
    const Rtc& rtc = **loaded;
    const std::clock_t start = std::clock();
    *reply.mutable_compiled() =
        request.hip() ? CompileWith(rtc, request, {}) : CompileForCuda(rtc, request);
    reply.mutable_compiled()->set_cpu_ns((std::clock() - start) * (1'000'000'000 / CLOCKS_PER_SEC));
    if (request.describe()) {
      reply.add_libraries(rtc.path);
      for (const std::string& path : LoadedLibraries()) {
        if (std::ranges::count(own, path) == 0) reply.add_libraries(path);
      }
    }
    return reply.SerializeAsString();
  });
}

}  // namespace

const Role kRtcRole = {"compiler", Main};

}  // namespace winnow
