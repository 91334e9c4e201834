// Hashes the files of a folder, for Kotlin to await, collect and cancel.

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include <galpi/jni.hpp>
#include <galpi/job/scopes.hpp>

using namespace galpi;

namespace {

struct Hashed {
  std::string path;
  std::int64_t hash;
};

}  // namespace

template <>
struct galpi::JavaConverter<Hashed> {
  static constexpr const char* java_class = "Hashed";

  static jobject to_java(JNIEnv* env, const Hashed& file) {
    return new_java_object(env, java_class, file.path, file.hash);
  }
};

namespace {

std::atomic<int> running{0};

struct Running {
  Running() noexcept { ++running; }
  Running(const Running&) = delete;
  ~Running() { --running; }
};

int running_flows() { return running; }

Task<std::vector<std::string>> list_files(std::string folder) {
  co_return co_await with_context(dispatchers::io(), [&] {
    std::vector<std::string> paths;
    for (const auto& entry : std::filesystem::directory_iterator(folder)) {
      if (entry.is_regular_file()) paths.push_back(entry.path().string());
    }
    std::ranges::sort(paths);
    return paths;
  });
}

// 64-bit FNV-1a.
Task<std::int64_t> hash_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::vector<char> block(1 << 16);
  std::uint64_t hash = 0xcbf29ce484222325;
  while (file) {
    co_await ensure_active();  // So that cancelling does not wait for the end of a large file.
    file.read(block.data(), std::ssize(block));
    for (const unsigned char byte : std::string_view(block.data(), file.gcount())) {
      hash = (hash ^ byte) * 0x100000001b3;
    }
  }
  if (!file.eof()) throw std::runtime_error("cannot read " + path);
  co_return static_cast<std::int64_t>(hash);
}

Flow<Hashed> hash_files(const std::vector<std::string>& paths) {
  return flow<Hashed>([paths](FlowCollector<Hashed>& out) -> Task<> {
    const Running mark;
    for (const std::string& path : paths) {
      Hashed file{path, 0};
      file.hash = co_await with_context(dispatchers::io(), hash_file(path));
      co_await out.emit(std::move(file));
    }
  });
}

}  // namespace

extern "C" JNIEXPORT jint JNI_OnLoad(JavaVM* vm, void* /*reserved*/) {
  return bind_natives(
      vm, "Hasher",
      {native_method<list_files>("listFiles"), native_method<hash_files>("hashFiles"),
       native_method<running_flows>("runningFlows")});
}
