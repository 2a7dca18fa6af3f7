#include "fdtp/transfer/machine.hpp"

#include <catch2/catch.hpp>
#include <p2hp/error.hpp>

#include <map>
#include <set>

namespace p2hp::transfer {
namespace {

/// The tables' columns. "?" is a byte that is no frame.
constexpr std::string_view frames = "SABDFEWKX?";

/// A cell names the row that follows the frame; "." refuses the frame.
struct Row {
  std::string_view state;
  std::string_view sent;
  std::string_view received;
};

/// Rows: idle, opened, agreed, in a file, between files, ended, draining, must answer an ABORT.
using Table = std::map<char, Row>;

// clang-format off
//                        SABDFEWKX?    SABDFEWKX?
const Table client_that_puts = {
    {'i', {"IDLE",        "o.........", ".........."}},
    {'o', {"SYN_SENT",    "..........", ".a......m."}},
    {'a', {"SYN_RECEV",   "..f..e..d.", "........m."}},
    {'f', {"BEGIN_TRANS", "...fb...d.", "........m."}},
    {'b', {"FINISH_ONCE", "..f..e..d.", "........m."}},
    {'e', {"FINISH_ONCE", "..........", "......eim."}},
    {'d', {"IDLE",        "..........", "ddddddddid"}},
    {'m', {"IDLE",        "........i.", ".........."}}};
const Table server_of_a_put = {
    {'i', {"IDLE",        "..........", "o........."}},
    {'o', {"SYN_RECEV",   ".a......d.", ".........."}},
    {'a', {"SYN_SENT",    "........d.", "..f..e..m."}},
    {'f', {"BEGIN_TRANS", "........d.", "...fb...m."}},
    {'b', {"FINISH_ONCE", "........d.", "..f..e..m."}},
    {'e', {"FINISH_ONCE", "......eid.", ".........."}},
    {'d', {"IDLE",        "..........", "ddddddddid"}},
    {'m', {"IDLE",        "........i.", ".........."}}};
const Table client_that_gets = {
    {'i', {"IDLE",        "o.........", ".........."}},
    {'o', {"SYN_SENT",    "..........", ".a......m."}},
    {'a', {"SYN_RECEV",   "........d.", "..f..e..m."}},
    {'f', {"BEGIN_TRANS", "........d.", "...fb...m."}},
    {'b', {"FINISH_ONCE", "........d.", "..f..e..m."}},
    {'e', {"FINISH_ONCE", "......eid.", ".........."}},
    {'d', {"IDLE",        "..........", "ddddddddid"}},
    {'m', {"IDLE",        "........i.", ".........."}}};
const Table server_of_a_get = {
    {'i', {"IDLE",        "..........", "o........."}},
    {'o', {"SYN_RECEV",   ".a......d.", ".........."}},
    {'a', {"SYN_SENT",    "..f..e..d.", "........m."}},
    {'f', {"BEGIN_TRANS", "...fb...d.", "........m."}},
    {'b', {"FINISH_ONCE", "..f..e..d.", "........m."}},
    {'e', {"FINISH_ONCE", "..........", "......eim."}},
    {'d', {"IDLE",        "..........", "ddddddddid"}},
    {'m', {"IDLE",        "........i.", ".........."}}};
// clang-format on

bool try_step(Machine& machine, Way way, char frame) {
  try {
    machine.step(way, static_cast<Frame>(frame));
    return true;
  } catch (const Error& error) {
    REQUIRE(error.code() == ErrorCode::protocol);
    return false;
  }
}

/// Checks a whole row anew for every cell that leads to it, so that nothing which the machine
/// remembers of the way there goes unseen. A refusal must leave it in the same row.
void walk(const Table& table, char name, const Machine& machine, std::set<std::string>& cells) {
  const Row& row = table.at(name);
  REQUIRE(name_of(machine.state()) == row.state);
  REQUIRE(machine.is_draining() == (name == 'd'));
  REQUIRE(machine.owes_abort() == (name == 'm'));
  for (const Way way : {Way::sent, Way::received}) {
    for (std::size_t column = 0; column < frames.size(); ++column) {
      const std::string cell = {name, way == Way::sent ? '>' : '<', frames[column]};
      const char next = (way == Way::sent ? row.sent : row.received)[column];
      CAPTURE(cell);
      Machine moved = machine;
      REQUIRE(try_step(moved, way, frames[column]) == (next != '.'));
      if (cells.insert(cell).second) walk(table, next == '.' ? name : next, moved, cells);
    }
  }
}

Machine machine_for(Side side, Side sender) {
  Machine machine(side);
  machine.set_sender(sender);
  return machine;
}

void check_against(const Table& table, Side side, Side sender) {
  std::set<std::string> cells;
  walk(table, 'i', machine_for(side, sender), cells);
  CHECK(cells.size() == table.size() * 2 * frames.size());
}

/// Two machines, and the frames that are on their way to each.
struct Conversation {
  std::array<Machine, 2> ends;
  std::array<std::string, 2> in_flight{};
};

/// Tries every order of sending and receiving, and returns how many ended after crossing ABORTs.
int explore(const Conversation& now, int sends_left, bool crossed) {
  const auto& [client, server] = now.ends;
  crossed = crossed || (now.in_flight[0].ends_with('X') && now.in_flight[1].ends_with('X'));
  int crossings = 0;
  if (now.in_flight[0].empty() && now.in_flight[1].empty() && !client.owes_abort() &&
      !server.owes_abort()) {
    REQUIRE((client.state() == State::IDLE) == (server.state() == State::IDLE));
    REQUIRE_FALSE((client.is_draining() || server.is_draining()));
    crossings += crossed ? 1 : 0;
  }
  for (const int end : {0, 1}) {
    if (Conversation next = now; !now.in_flight[end].empty() && !now.ends[end].owes_abort()) {
      REQUIRE(try_step(next.ends[end], Way::received, now.in_flight[end][0]));
      next.in_flight[end].erase(0, 1);
      crossings += explore(next, sends_left, crossed);
    }
    for (const char frame : sends_left > 0 ? frames : "") {
      Conversation next = now;
      if (!try_step(next.ends[end], Way::sent, frame)) continue;
      next.in_flight[1 - end] += frame;
      crossings += explore(next, sends_left - 1, crossed);
    }
  }
  return crossings;
}

TEST_CASE("the machine allows exactly the transitions of its table") {
  SECTION("the client of a put") {
    check_against(client_that_puts, Side::client, Side::client);
  }
  SECTION("the server of a put") {
    check_against(server_of_a_put, Side::server, Side::client);
  }
  SECTION("the client of a get") {
    check_against(client_that_gets, Side::client, Side::server);
  }
  SECTION("the server of a get") {
    check_against(server_of_a_get, Side::server, Side::server);
  }
}

TEST_CASE("however frames cross, each end accepts what the other may send and they agree on IDLE") {
  const Side sender = GENERATE(Side::client, Side::server);
  const Conversation start{{machine_for(Side::client, sender), machine_for(Side::server, sender)}};
  CHECK(explore(start, 7, false) > 0);
}

}  // namespace
}  // namespace p2hp::transfer
