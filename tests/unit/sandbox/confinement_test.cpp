#include <arpa/inet.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <catch2/catch.hpp>
#include <csignal>

#include "slot.hpp"
#include "tests/fixtures/process.hpp"

namespace p2hp::test {
namespace {

/// Runs each Python statement in one task, and returns those that the system did not refuse.
std::string allowed_among(Slot& slot, const std::vector<std::string>& statements) {
  std::vector<std::string> argv = {"/usr/bin/python3", "-S", "-c", R"(
import fcntl, os, resource, socket, sys
for statement in sys.argv[1:]:
    try:
        exec(statement)
        print(statement)
    except OSError:
        pass
)"};
  argv.insert(argv.end(), statements.begin(), statements.end());
  const worker::TaskExit exit = slot.run(argv);
  return exit.output + exit.failure + exit.error_tail;
}

template <typename Address>
Descriptor bound_socket(int family, int type, Address& address) {
  Descriptor socket(::socket(family, type | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  socklen_t size = sizeof address;
  REQUIRE(::bind(socket.get(), reinterpret_cast<sockaddr*>(&address), size) == 0);
  REQUIRE(::getsockname(socket.get(), reinterpret_cast<sockaddr*>(&address), &size) == 0);
  if (type == SOCK_STREAM) REQUIRE(::listen(socket.get(), 1) == 0);
  return socket;
}

/// It changes with the file's content, mode, times, links and attributes.
std::pair<time_t, long> change_time(const fs::path& path) {
  struct stat status{};
  REQUIRE(::stat(path.c_str(), &status) == 0);
  return {status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
}

}  // namespace

TEST_CASE("a task cannot read or change the host's files, even those open to all", "[user]") {
  SLOT_UNDER_EACH_SCHEME(slot);
  const TemporaryFolder home;
  write_file(home / "diary", "private");
  fs::permissions(home.path(), fs::perms::all);
  fs::permissions(home / "diary", fs::perms::all);
  write_file(slot.home() / "key", "secret");
  const auto before = change_time(home / "diary");

  const std::string diary = "'" + (home / "diary").string() + "'";
  CHECK(allowed_among(slot, {"open('data.txt')", "open(" + diary + ")", "open(" + diary + ", 'a')",
                             "os.open(" + diary + ", os.O_ACCMODE)",
                             "os.truncate(" + diary + ", 0)", "os.chmod(" + diary + ", 0)",
                             "os.utime(" + diary + ")", "os.remove(" + diary + ")",
                             "os.link(" + diary + ", 'hard')", "os.rename(" + diary + ", 'moved')",
                             "os.symlink(" + diary + ", 'soft'); os.chmod('soft', 0)",
                             "os.listdir('" + home.path().string() + "')",
                             "open('" + (home / "new").string() + "', 'w')",
                             "open('" + (slot.home() / "key").string() + "')", "open('../../key')",
                             "os.open('/dev/shm/../../key', os.O_RDWR | os.O_NOFOLLOW)",
                             "open('../output')", "open('../output', 'w')"}) ==
        "open('data.txt')\n");
  CHECK(change_time(home / "diary") == before);
}

TEST_CASE("a task cannot change the inputs that it gets no copy of", "[user]") {
  SLOT_UNDER_EACH_SCHEME(slot);
  slot.add_large_input("data.txt");
  slot.add_large_input("folder/inner.txt");
  const fs::path input = slot.options().inputs / "data.txt";
  const auto before = change_time(input);
  CHECK(
      allowed_among(
          slot, {"os.chmod('data.txt', 0o777)", "os.chmod(os.open('data.txt', os.O_RDONLY), 0o777)",
                 "os.utime('data.txt')", "open('data.txt', 'w')", "os.truncate('data.txt', 0)",
                 "os.open('data.txt', os.O_RDONLY | os.O_TRUNC)",
                 "os.chown('data.txt', -1, os.getgid())", "os.setxattr('data.txt', 'user.a', b'b')",
                 "os.link(os.path.realpath('data.txt'), 'hard')",
                 "os.remove(os.path.realpath('folder/inner.txt'))",
                 "open(os.path.realpath('folder/inner.txt') + '2', 'w')",
                 "fcntl.fcntl(open('data.txt'), fcntl.F_SETLEASE, fcntl.F_RDLCK)"})
          .empty());
  CHECK(change_time(input) == before);
}

TEST_CASE("a task cannot reach the host's sockets", "[user]") {
  SLOT_UNDER_EACH_SCHEME(slot);
  sockaddr_in loopback{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  const Descriptor listener = bound_socket(AF_INET, SOCK_STREAM, loopback);
  const std::string path = slot.home() / "socket";
  sockaddr_un named{.sun_family = AF_UNIX};
  path.copy(named.sun_path, sizeof named.sun_path - 1);
  const Descriptor mailbox = bound_socket(AF_UNIX, SOCK_DGRAM, named);
  fs::permissions(path, fs::perms::all);

  const std::string port = std::to_string(ntohs(loopback.sin_port));
  const std::string send = ".sendto(b'x', '" + path + "')";
  CHECK(allowed_among(slot, {"socket.socket().connect(('127.0.0.1', " + port + "))",
                             "socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)" + send,
                             "socket.socketpair(type=socket.SOCK_DGRAM)[0]" + send,
                             "socket.socketpair(type=socket.SOCK_RAW)[0]" + send,
                             "socket.socketpair()"}) == "socket.socketpair()\n");
  char byte = 0;
  CHECK(::accept(listener.get(), nullptr, nullptr) < 0);
  CHECK(::recv(mailbox.get(), &byte, 1, 0) < 0);
}

TEST_CASE("a task that may use the network connects by name, but to no Unix socket of the host's",
          "[user]") {
  SLOT_UNDER_EACH_SCHEME(slot);
  slot.options().network = true;
  if (scheme.isolation == worker::Isolation::namespaces) {
    slot.options().landlock_version_limit = GENERATE(0, 99);
  }
  sockaddr_in loopback{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  const Descriptor listener = bound_socket(AF_INET, SOCK_STREAM, loopback);
  sockaddr_un abstract{.sun_family = AF_UNIX};
  const std::string name = slot.home().path().filename();
  name.copy(&abstract.sun_path[1], sizeof abstract.sun_path - 1);
  const Descriptor desktop = bound_socket(AF_UNIX, SOCK_STREAM, abstract);
  const Descriptor mailbox = bound_socket(AF_UNIX, SOCK_DGRAM, abstract);

  const std::string address = "'\\0" + name + "'.ljust(108, '\\0')";
  const std::string by_name =
      "socket.create_connection(('localhost', " + std::to_string(ntohs(loopback.sin_port)) + "))";
  CHECK(allowed_among(slot,
                      {by_name, "socket.socket(socket.AF_UNIX).connect(" + address + ")",
                       "socket.socketpair()[0].connect(" + address + ")",
                       "socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b'x', " + address + ")",
                       "os.listdir('/etc/ssl/private')"}) == by_name + "\n");
  CHECK(Descriptor(::accept(listener.get(), nullptr, nullptr)));
  for (const std::string file : {"/etc/resolv.conf", "/etc/ssl/certs/ca-certificates.crt"}) {
    if (fs::exists(file)) CHECK((slot.printed_by("cat " + file).size() == read_file(file).size()));
  }
}

TEST_CASE("a task cannot touch a process outside, even one of its own account", "[user]") {
  SLOT_UNDER_EACH_SCHEME(slot);
  Command sleep{{"sleep", "60"}};
  if (::geteuid() == 0) {
    sleep.argv.insert(sleep.argv.begin(),
                      {"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"});
  }
  Process bystander(sleep);
  const std::string id = std::to_string(bystander.id());
  REQUIRE(eventually([&] { return read_file("/proc/" + id + "/comm") == "sleep\n"; }));

  for (const std::string& target : {id, std::string("os.getppid()")}) {
    CHECK(allowed_among(slot, {"os.setpriority(os.PRIO_PROCESS, " + target + ", 19)",
                               "os.sched_setaffinity(" + target + ", os.sched_getaffinity(0))",
                               "resource.prlimit(" + target + ", resource.RLIMIT_NOFILE, (0, 0))",
                               "open(f'/proc/{" + target + "}/mem')",
                               "open(f'/proc/{" + target + "}/environ')",
                               "os.readlink(f'/proc/{" + target + "}/fd/0')"})
              .empty());
  }
  CHECK(allowed_among(slot, {"os.kill(" + id + ", 9)"}).empty());
  bystander.signal(SIGTERM);
  CHECK(bystander.wait().status == 128 + SIGTERM);
}

TEST_CASE("a task can signal its own processes, but not its launcher", "[user]") {
  SLOT_UNDER_EACH_SCHEME(slot);
  CHECK(slot.printed_by("for s in TERM SEGV STOP KILL; do kill -$s $PPID; done; echo on") ==
        "on\n");
  CHECK(slot.printed_by("sleep 60 & kill -KILL $!; wait $!; echo $?") == "137\n");
  CHECK(slot.shell("kill -KILL 0").failure == "killed by signal 9 (Killed)");
  CHECK(slot.printed_by_python("import os\ntry: os.setpgid(0, os.getpgid(os.getppid()))\n"
                               "except OSError: pass\nos.kill(0, 9)") ==
        "killed by signal 9 (Killed): ");
  CHECK(slot.printed_by("nice -n 1 echo next") == "next\n");
}

TEST_CASE("a task is not root, and cannot become it") {
  SLOT_UNDER_EACH_SCHEME(slot);
  CHECK(slot.printed_by("id -u; id -G | tr ' ' '\\n'").find("\n0\n") == std::string::npos);
  CHECK(slot.printed_by("test $(id -u) != 0 && ! unshare --user true && echo no") == "no\n");
  CHECK(allowed_among(slot, {"os.setuid(0)", "os.chroot('.')"}).empty());

  slot.sandbox().start({"sh", "-c", "echo > made; exec sleep 60"});
  struct stat made{};
  const fs::path path = slot.options().scratch / "task/made";
  REQUIRE(eventually([&] { return ::stat(path.c_str(), &made) == 0; }));
  CHECK(made.st_uid != 0);
}

TEST_CASE("in namespaces, a task has a small world of its own") {
  if (schemes().front().isolation != worker::Isolation::namespaces) return;
  Slot slot(schemes().front());
  CHECK(slot.printed_by("set /proc/[0-9]*; echo $#; echo $PPID; id -un; uname -n") ==
        "2\n1\ntask\np2hp\n");
  CHECK(slot.printed_by("ls /dev | xargs") ==
        "fd full null random shm stderr stdin stdout urandom zero\n");
  CHECK(slot.printed_by("grep -c '^Cap...:.0*$' /proc/self/status") == "5\n");
  CHECK(slot.printed_by("awk '$4 ~ /^rw/ {print $2}' /proc/mounts | sort | xargs") ==
        "/dev/shm /task /task-home /tmp\n");
  CHECK(slot.printed_by("for f in /home /root /run /etc/shadow; do test ! -e $f || echo $f; done")
            .empty());
  CHECK(slot.printed_by_python(R"(
import socket
server = socket.create_server(('localhost', 0))
socket.create_connection(server.getsockname()).send(b'own loopback')
print(server.accept()[0].recv(99).decode())
)") == "own loopback\n");
}

}  // namespace p2hp::test
