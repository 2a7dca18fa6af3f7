#include "worker/os/linux/system_files.hpp"

#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "worker/os/linux/folder_listing.hpp"
#include "worker/os/software_places.hpp"

namespace p2hp::worker {
namespace {

constexpr std::array fixed_paths = {"/usr",
                                    "/bin",
                                    "/sbin",
                                    "/lib",
                                    "/lib32",
                                    "/lib64",
                                    "/libx32",
                                    "/etc/ssl/openssl.cnf",
                                    "/sys/devices/system/cpu"};

// The rest of /etc tells about the PC, its network and its people.
constexpr std::array settings_patterns = {"alternatives",
                                          "ld.so.cache",
                                          "localtime",
                                          "os-release",
                                          "locale.alias",
                                          "mime.types",
                                          "protocols",
                                          "services",
                                          "fonts",
                                          "java*",
                                          "python3*",
                                          "perl",
                                          "R",
                                          "octave*",
                                          "texmf",
                                          "ImageMagick*",
                                          "matplotlibrc",
                                          "crypto-policies"};

// Not all of /etc/ssl or /etc/pki, which hold private keys too.
constexpr std::array network_paths = {"/etc/resolv.conf",
                                      "/etc/hosts",
                                      "/etc/host.conf",
                                      "/etc/gai.conf",
                                      "/etc/ssl/certs",
                                      "/etc/ssl/cert.pem",
                                      "/etc/pki/tls/certs",
                                      "/etc/pki/tls/cert.pem",
                                      "/etc/pki/ca-trust/extracted",
                                      "/etc/ca-certificates/extracted"};

std::vector<fs::path> existing(std::span<const char* const> candidates) {
  std::vector<fs::path> paths;
  for (const char* path : candidates) {
    if (::access(path, F_OK) == 0) paths.emplace_back(path);
  }
  return paths;
}

}  // namespace

std::vector<fs::path> network_files() {
  return existing(network_paths);
}

std::vector<fs::path> system_files() {
  std::vector<fs::path> paths = existing(fixed_paths);
  for_each_entry(open_file("/etc", O_RDONLY | O_DIRECTORY), [&](const char* name) {
    const auto matches = [&](const char* pattern) { return ::fnmatch(pattern, name, 0) == 0; };
    if (std::ranges::none_of(settings_patterns, matches)) return;
    const fs::path path = fs::path("/etc") / name;
    if (::access(path.c_str(), F_OK) == 0) paths.push_back(path);
  });
  return paths;
}

std::optional<fs::path> shared_folder_of(const fs::path& path) {
  for (const char* folder : fixed_paths) {
    if (lies_in(path, folder)) return folder;
  }
  return std::nullopt;
}

std::string find_program(std::string_view name, std::string_view search_path) {
  for (std::size_t start = 0; start <= search_path.size();) {
    const std::string_view folder = search_path.substr(start, search_path.find(':', start) - start);
    std::string path = std::string(folder.empty() ? "." : folder).append("/").append(name);
    struct stat status{};
    if (::stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) &&
        ::faccessat(AT_FDCWD, path.c_str(), X_OK, AT_EACCESS) == 0) {
      return path;
    }
    start += folder.size() + 1;
  }
  return {};
}

}  // namespace p2hp::worker
