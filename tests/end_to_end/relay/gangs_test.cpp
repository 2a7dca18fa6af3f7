// Gangs from p2hp-mpiexec on two workers, with the manual's examples as they stand.

#include <fmt/format.h>

#include <catch2/catch.hpp>
#include <regex>

#include "fdtp/identity/home.hpp"
#include "fdtp/tls/sockets.hpp"
#include "tests/fixtures/manual.hpp"
#include "tests/fixtures/pool.hpp"
#include "tests/fixtures/ring.hpp"

namespace p2hp::test {
namespace {

using Catch::Contains;

std::string replaced(const std::string& text, const std::string& pattern, const std::string& by) {
  REQUIRE(std::regex_search(text, std::regex(pattern)));
  return std::regex_replace(text, std::regex(pattern), by);
}

std::string address_of(const Installation& node) {
  return Home(node.home()).settings().listen();
}

TEST_CASE("a gang's messages pass through nginx, which also closes connections") {
  Pool pool;
  const std::string proxy =
      fmt::format("127.0.0.1:{}", local_port(listen_on({"127.0.0.1", 0}).get()));
  std::string site = code_block("docs/relay.md", "upstream lab");
  site = replaced(site, "192.168.1.5:7427", address_of(pool.server()));
  site = replaced(site, "8443", proxy);
  site = replaced(site, "server_name lab", "server_name server");
  site = replaced(site, "/home/pool/.local/state/p2hp", pool.server().home());
  site = replaced(site, "keepalive_requests 1000000", "keepalive_requests 150");
  // Started by root, nginx gives its temporary folder to another user.
  write_file(pool.folder() / "nginx.conf",
             "daemon off; master_process off; pid nginx.pid; events {}\n"
             "http { access_log access.log; client_body_temp_path temp; proxy_temp_path temp;\n"
             "fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp;\n" +
                 site + "}\n");
  const Process nginx(pool.server().command(
      {"/usr/sbin/nginx", "-p", pool.folder(), "-e", "stderr", "-c", "nginx.conf"}));
  const bool listens = eventually([&] { return fs::exists(pool.folder() / "nginx.pid"); });
  INFO(nginx.err());
  REQUIRE(listens);

  for (const char* name : {"pc1", "pc2"}) pool.join("worker", name, {"--relay-proxy", proxy});
  Ring ring(pool.server(), pool.folder());
  ring.ask_for(2);
  ring.check_ending();
  const std::string log = read_file(pool.folder() / "access.log");
  for (const char* part : {"\"GET /relay/", "\"POST /relay/", "-2/0/1/399?", "-2/1/0/399?"})
    CHECK(log.find(part) != std::string::npos);
}

TEST_CASE("curl plays a rank") {
  const bool is_beside_datapool = GENERATE(true, false);
  Pool pool({"--slots", "0", "--without", is_beside_datapool ? "none" : "dispatcher"});
  if (!is_beside_datapool) pool.join("dispatcher", "lab");
  pool.add_home("pc").output_of({"prefs", "network", "yes"});
  pool.join("worker", "pc", {"--slots", "2"});
  write_file(pool.folder() / "greet.sh", code_block("docs/relay.md", "#!/bin/sh"));
  // Rank 1 goes through its door, as the library does.
  write_file(pool.folder() / "ranks.sh", R"sh(
      [ "$P2HP_MPI_RANK" = 1 ] || exec sh -e greet.sh
      printf '\0\0\0\0\10\0\0\0its door' >&3
      echo "rank 1 got: $(head -c 20 <&3 | tail -c 12)")sh");
  const Finished gang =
      pool.server().p2hp({"mpiexec", "-n", "2", "--network", "sh", "ranks.sh", "greet.sh"});
  INFO(gang.err);
  CHECK(gang.status == 0);
  CHECK_THAT(gang.out,
             Contains("rank 0 got: its door\n") && Contains("rank 1 got: hello from 0\n"));
}

TEST_CASE("a gang goes on while each of its relays is killed in turn") {
  Pool pool({"--slots", "0", "--without", "dispatcher"});
  Installation& lab1 = pool.join("dispatcher", "lab1");
  Installation& lab2 = pool.join("dispatcher", "lab2");
  for (const char* name : {"pc1", "pc2"}) pool.join("worker", name);
  Ring ring(pool.server(), pool.folder());
  ring.ask_for(10);
  ring.await(1);
  lab1.kill_node();
  ring.await(10);
  lab1.start_node();
  ring.ask_for(10);
  ring.await(11);
  lab2.kill_node();
  ring.check_ending();
}

}  // namespace
}  // namespace p2hp::test
