#include "fdtp/identity/machine.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <sstream>
#include <vector>

#include "fdtp/values/digest.hpp"
#include "fdtp/values/text.hpp"

namespace p2hp {
namespace {

/// Empty if the file is missing, or not for this user to read.
std::string first_line(const fs::path& file) {
  try {
    const std::string text = read_file(file, 4096);
    return text.substr(0, text.find('\n'));
  } catch (const Error&) {
    return {};
  }
}

std::string short_digest(std::string_view text) {
  return Digest::of(text).hex().substr(0, 12);
}

std::string inode_of(const fs::path& path) {
  struct stat found{};
  return ::stat(path.c_str(), &found) == 0 ? std::to_string(found.st_ino) : "";
}

/// Without virtual devices, and without docks and sticks, which go from one PC to the next.
std::vector<fs::path> built_in_devices(const fs::path& folder) {
  std::vector<fs::path> devices;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    const std::string place = fs::canonical(entry.path(), error);
    const bool is_loose = place.find("/usb") != std::string::npos ||
                          first_line(entry.path() / "removable") == "1" ||
                          first_line(entry.path() / "device/removable") == "removable";
    if (!is_loose && fs::exists(entry.path() / "device", error)) devices.push_back(entry.path());
  }
  return devices;
}

}  // namespace

Machine Machine::here(const fs::path& folder) {
  Machine machine;
  std::array<char, 256> host{};
  ::gethostname(host.data(), host.size() - 1);
  machine.add("host", printable(host.data()));
  machine.add_from_file("system", "/etc/machine-id");
  machine.add_from_file("board", "/sys/class/dmi/id/product_uuid");
  for (const fs::path& card : built_in_devices("/sys/class/net")) {
    const bool is_makers_address = first_line(card / "addr_assign_type") == "0";
    machine.add_from_file("card", card / (is_makers_address ? "address" : "phy80211/macaddress"));
  }
  for (const fs::path& disk : built_in_devices("/sys/block")) {
    for (const char* name : {"wwid", "serial", "device/wwid", "device/serial"}) {
      machine.add_from_file("disk", disk / name);
    }
  }
  std::error_code error;
  machine.add("folder", printable(fs::canonical(folder, error).native()));
  machine.add("inode", inode_of(folder));
  return machine;
}

Machine Machine::parse(const std::string& text) {
  Machine machine;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    const std::size_t gap = line.find(' ');
    if (gap != std::string::npos) machine.add(line.substr(0, gap), line.substr(gap + 1));
  }
  return machine;
}

std::string Machine::text() const {
  std::string text;
  for (const auto& [kind, values] : marks_) {
    for (const std::string& value : values) text += fmt::format("{} {}\n", kind, value);
  }
  return text;
}

std::string Machine::label() const {
  Machine pc = *this;
  pc.marks_.erase("folder");
  pc.marks_.erase("inode");
  std::string name = host();
  std::erase_if(name,
                [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '-'; });
  return name + "-" + short_digest(pc.text());
}

bool Machine::resembles(const Machine& other) const {
  if (compare("board", other) == Match::different) return false;  // cheap boards share one number
  // Cards come first, since a virtual machine's copy keeps the numbers of its disks.
  Match parts = compare("card", other);
  if (parts == Match::unknown) parts = compare("disk", other);
  if (parts == Match::different) return false;
  if (compare("system", other) != Match::different) return true;
  // A PC that boots from the network gets a new machine-id each time.
  return parts == Match::same && host() == other.host();
}

bool Machine::has_name_and_system_of(const Machine& other) const {
  return host() == other.host() && first("system") == other.first("system");
}

bool Machine::has_folder_of(const Machine& other) const {
  return compare("folder", other) != Match::different || compare("inode", other) == Match::same;
}

Machine::Match Machine::compare(const std::string& kind, const Machine& other) const {
  const auto ours = marks_.find(kind);
  const auto theirs = other.marks_.find(kind);
  if (ours == marks_.end() || theirs == other.marks_.end()) return Match::unknown;
  const auto is_theirs = [&](const std::string& value) { return theirs->second.contains(value); };
  return std::ranges::any_of(ours->second, is_theirs) ? Match::same : Match::different;
}

std::string Machine::first(const std::string& kind) const {
  const auto found = marks_.find(kind);
  return found == marks_.end() ? "" : *found->second.begin();
}

void Machine::add(const std::string& kind, const std::string& value) {
  if (!value.empty()) marks_[kind].insert(value);
}

void Machine::add_from_file(const std::string& kind, const fs::path& file) {
  const std::string value = first_line(file);
  if (!value.empty()) add(kind, short_digest(value));
}

std::string mark_of_running_system() {
  return short_digest(first_line("/proc/sys/kernel/random/boot_id") +
                      first_line("/etc/machine-id") + inode_of("/proc/self/ns/uts"));
}

}  // namespace p2hp
