#include "tests/end_to_end/checking/volunteers.hpp"

#include "tests/end_to_end/use/reports.hpp"

namespace p2hp::test {
namespace {

void await_online(const Installation& user, const std::string& name) {
  const auto is_online = [&] {
    const std::string state = worker_record(user, name)["state"];
    return !state.empty() && state != "offline";
  };
  if (!eventually(is_online, 120s)) throw Error(ErrorCode::failed, name + " is not online");
}

}  // namespace

std::string Volunteers::invitation(const Words& flags) {
  return user.output_of(Words{"invite", "--role", "worker"} + flags);
}

void Volunteers::add_honest(const std::string& name, const std::string& token, const Words& flags) {
  pool.add_home(name).start_node(Words{"join", token, "--name", name, "--always", "--slots", "2"} +
                                 flags);
  await_online(user, name);
}

void Volunteers::add_honest(const Words& names) {
  for (const std::string& name : names) add_honest(name, invitation({"--volunteer", name}));
}

void Volunteers::add_liar(const std::string& token, const std::string& manner, int slots) {
  Command command =
      pool.add_home("liar").command({test_program("lying_p2hp"), "join", token, "--name", "liar",
                                     "--always", "--slots", std::to_string(slots)});
  command.environment["LIE"] = manner;
  liar_ = std::make_unique<Process>(command);
  await_online(user, "liar");
}

void Volunteers::catch_liar(const std::string& job) {
  add_honest({"ann", "bob"});
  const auto is_caught = [&] {
    user.output_of({"run", "--check", "2", "--array", "1-20", "--", "echo", "{}"});
    return field(job, "liars/0") == "liar";
  };
  if (!eventually(is_caught, 120s)) throw Error(ErrorCode::failed, "the liar was not caught");
}

std::string Volunteers::field(const std::string& job, const std::string& name) {
  return job_record(user, job)[name];
}

bool Volunteers::is_excluded(const std::string& worker) {
  return worker_record(user, worker)["excluded"] == "true";
}

}  // namespace p2hp::test
