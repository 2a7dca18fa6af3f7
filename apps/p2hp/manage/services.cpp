#include <unistd.h>

#include "apps/p2hp/manage/commands.hpp"
#include "apps/p2hp/output/harmless.hpp"
#include "apps/p2hp/posix/streams.hpp"
#include "fdtp/control/services.pb.h"
#include "fdtp/control/text.hpp"
#include "fdtp/values/limits.hpp"
#include "fdtp/values/quantities.hpp"

namespace p2hp::cli {
namespace {

struct Given {
  std::string name;
  std::string kind;
  std::optional<std::string> body;
  std::optional<unsigned> seconds;
  bool json = false;
} given;

Row row_of(const control::Service& service) {
  const std::chrono::duration<double> left(service.seconds_left());
  return {service.name(),
          in_lower_case(control::Service::Kind_Name(service.kind())),
          or_dash(service.owner()) + (service.open() ? ", open" : ""),
          service.has_seconds_left() ? duration_text(left) : "its link",
          listed(service.addresses()),
          service.description()};
}

int services() {
  const auto list = connect_briefly().call<control::ServiceList>(control::GetServices());
  return report_objects(list, list.services(), given.json,
                        {"NAME", "KIND", "OWNER", "LEASE", "ADDRESSES", "DESCRIPTION"}, row_of);
}

int send() {
  control::SendMessage request;
  request.set_to(given.name);
  request.set_kind(given.kind);
  request.set_body(given.body == "-" ? read_up_to(STDIN_FILENO, limits::mebibyte)
                                     : given.body.value_or(""));
  request.set_wait_seconds(given.seconds.value_or(0));
  const auto answer = connect_briefly().call<control::MessageAnswer>(std::move(request));
  std::string text = given.json ? control::to_json(answer) : answer.body();
  if (!text.empty() && !text.ends_with('\n')) text += '\n';
  fmt::print("{}", ::isatty(STDOUT_FILENO) != 0 ? harmless(text) : text);
  return 0;
}

}  // namespace

void add_service_commands(Command& p2hp) {
  p2hp.add("services", "List the pool's Datapool, monitors, dispatchers and components",
           "p2hp services", services)
      .json_flag(given.json);
  p2hp.add("send", "Send a message to a component, and print its answer",
           "p2hp send echo echo hello", send)
      .option("NAME", given.name, "As `p2hp services` lists it; another user's is USER/NAME")
      .option("KIND", given.kind, "One that the component takes")
      .option("BODY", given.body, "Text, or - to read it from standard input")
      .option("--wait", given.seconds, 1, control::longest_wait_seconds,
              "Seconds to wait for the answer (default 30)")
      .json_flag(given.json);
}

}  // namespace p2hp::cli
