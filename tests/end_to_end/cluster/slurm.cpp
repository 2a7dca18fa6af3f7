#include "slurm.hpp"

#include <fmt/format.h>
#include <pwd.h>
#include <unistd.h>
#include <p2hp/error.hpp>

#include <cstdlib>
#include <iterator>
#include <sstream>

#include "tests/fixtures/shell.hpp"

namespace p2hp::test {
namespace {

constexpr const char* configuration = R"(ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={port}
SlurmdPort={node_port}
SlurmUser={user}
SlurmdUser={user}
AuthType=auth/none
CredType=cred/none
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/controller.pid
SlurmdPidFile={folder}/node.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
NodeName=node NodeAddr=127.0.0.1 NodeHostname=localhost CPUs=8 RealMemory=8000
PartitionName=main Nodes=node Default=YES State=UP
PartitionName=closed Nodes=node State=DOWN
)";

/// Slurm looks addresses up only on a machine that has one besides 127.0.0.1, and runs jobs only
/// for an account that has a name.
void furnish_namespaces(const fs::path& folder) {
  if (std::getenv("P2HP_TEST_IN_NAMESPACES") == nullptr)
    throw Error(ErrorCode::failed, "Slurm is started only in a test's own namespaces");
  Slurm::ask({"ip", "link", "set", "lo", "up"});
  Slurm::ask({"ip", "address", "replace", "127.0.0.2/8", "dev", "lo"});
  passwd entry{};
  passwd* found = nullptr;
  std::string buffer(4096, '\0');
  ::getpwuid_r(::getuid(), &entry, buffer.data(), buffer.size(), &found);
  if (found != nullptr) return;
  write_file(folder / "passwd",
             read_file("/etc/passwd") +
                 fmt::format("tester:x:{}:{}::/tmp:/bin/sh\n", ::getuid(), ::getgid()));
  Slurm::ask({"mount", "--bind", folder / "passwd", "/etc/passwd"});
}

}  // namespace

Slurm::Slurm() {
  furnish_namespaces(folder());
  static int port = 6800;  // what an earlier one has left must not reach this one
  port += 2;
  const std::string host = ask({"uname", "-n"});
  write_file(folder_ / "slurm.conf",
             fmt::format(fmt::runtime(configuration), fmt::arg("folder", folder().string()),
                         fmt::arg("host", host.substr(0, host.find_first_of(".\n"))),
                         fmt::arg("port", port), fmt::arg("node_port", port + 1),
                         fmt::arg("user", ::getuid())));
  for (const char* name : {"state", "spool"}) fs::create_directory(folder_ / name);
  ::setenv("SLURM_CONF", (folder_ / "slurm.conf").c_str(), 1);

  const Words unprivileged = {"setpriv", "--ambient-caps=-all", "--inh-caps=-all"};
  controller_ = std::make_unique<Process>(Command{unprivileged + Words{"slurmctld", "-D", "-i"}});
  eventually([&] { return controller_->err().find("Running as primary") != std::string::npos; });
  node_ = std::make_unique<Process>(Command{unprivileged + Words{"slurmd", "-D", "-N", "node"}});
  if (eventually([] { return run({{"sinfo", "-h", "-p", "main", "-o", "%T"}}).out == "idle\n"; }))
    return;
  throw Error(ErrorCode::failed, "Slurm did not start: " + controller_->err() + node_->err());
}

std::string Slurm::ask(const Words& command) {
  return output_of_success(run({command}));
}

Words Slurm::jobs(const std::string& states) {
  std::istringstream ids(ask({"squeue", "--noheader", "--states=" + states, "--format=%A"}));
  return {std::istream_iterator<std::string>(ids), {}};
}

}  // namespace p2hp::test
