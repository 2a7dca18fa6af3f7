#include "tests/end_to_end/joining/pretended_pc.hpp"

namespace p2hp::test {
namespace {

constexpr const char* dress_up = R"sh(
set -e
mount --bind "$0/cards" /sys/class/net
mount --bind "$0/machine-id" /etc/machine-id
mount --bind "$0/run" /run
mount --bind "$0/system" /etc/systemd/system
mount --bind "$0/state" /var/lib/systemd
hostname -F "$0/name"
export XDG_CONFIG_HOME="$0/config" PATH="$0/bin:$PATH" CALLS="$0/calls"
exec "$@"
)sh";

Words wrapper_for(const fs::path& root, PretendedPc::Account account) {
  Words words = {"unshare", "--map-root-user", "--mount", "--uts", "sh", "-c", dress_up, root};
  if (account == PretendedPc::Account::root) return words;
  return words + Words{"unshare", "--map-user=1000", "--map-group=1000"};
}

void write_script(const fs::path& path, const std::string& body) {
  write_file(path, "#!/bin/sh\necho \"${0##*/} $*\" >>\"$CALLS\"\n" + body + "\n");
  fs::permissions(path, fs::perms::owner_all);
}

}  // namespace

PretendedPc::PretendedPc(const fs::path& root, const fs::path& home, const std::string& address,
                         Account account)
    : Installation(home, root, wrapper_for(root, account)), root_(root), account_(account) {
  for (const char* folder : {"run", "system", "state"}) fs::create_directories(root / folder);
  set_name("lab");
  set_machine_id('1');
  set_card("eth0", address);
}

PretendedPc::~PretendedPc() {
  kill_node();
  p2hp({"down"});
}

void PretendedPc::set_name(const std::string& name) const {
  write_file(root_ / "name", name + "\n");
}

void PretendedPc::set_machine_id(char digit) const {
  write_file(root_ / "machine-id", std::string(32, digit) + "\n");
}

void PretendedPc::set_card(const std::string& card, const std::string& address) const {
  write_file(root_ / "cards" / card / "address", address + "\n");
  write_file(root_ / "cards" / card / "addr_assign_type", "0\n");
  fs::create_directory(root_ / "cards" / card / "device");
}

void PretendedPc::remove_card(const std::string& card) const {
  fs::remove_all(root_ / "cards" / card);
}

void PretendedPc::boot_with_systemd() const {
  fs::create_directories(root_ / "run/systemd/system");
  write_script(root_ / "bin/systemctl",
               "[ \"$2\" != restart ] || '" + built_program("p2hp") + "' up --existing --detach");
  write_script(root_ / "bin/loginctl", "exit 1");
}

std::vector<fs::path> PretendedPc::units() const {
  std::vector<fs::path> units;
  const fs::path folder = root_ / (account_ == Account::root ? "system" : "config/systemd/user");
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (entry.is_regular_file()) units.push_back(entry.path());
  }
  return units;
}

}  // namespace p2hp::test
