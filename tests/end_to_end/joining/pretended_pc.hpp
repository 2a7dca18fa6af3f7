#pragma once

#include "tests/fixtures/pool.hpp"

namespace p2hp::test {

/// A home as another PC sees it. Its commands run in namespaces in which the PC has a name, a
/// machine-id, network cards and systemd folders of its own, all kept under `root`.
class PretendedPc : public Installation {
 public:
  enum class Account { ordinary, root };

  /// It has the name "lab", one machine-id and one card until it is told otherwise.
  PretendedPc(const fs::path& root, const fs::path& home, const std::string& address,
              Account account = Account::ordinary);
  ~PretendedPc();

  const fs::path& root() const { return root_; }

  void set_name(const std::string& name) const;
  void set_machine_id(char digit) const;
  void set_card(const std::string& card, const std::string& address) const;
  void remove_card(const std::string& card) const;

  /// A mock, which notes its calls, starts the node when asked to, and refuses lingering.
  void boot_with_systemd() const;
  std::string calls_to_systemd() const { return read_file(root_ / "calls"); }

  /// The units that P2HP has written for the account.
  std::vector<fs::path> units() const;

 private:
  fs::path root_;
  Account account_;
};

}  // namespace p2hp::test
