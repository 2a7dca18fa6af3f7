#include "tests/end_to_end/security/scene.hpp"

#include "fdtp/identity/signatures.hpp"
#include "fdtp/values/limits.hpp"
#include "tests/unit/fdtp/outcome.hpp"

namespace p2hp::test {

Actor Scene::actor(const Peer& peer, const Identity& identity) const {
  const auto tls = std::make_shared<TlsContext>(authority.certificate);
  tls->add_identity(peer.role, identity);
  return {peer, identity, tls};
}

Actor Scene::actor_of(const Installation& installation, wire::Role role) const {
  const Home home(installation.home());
  const wire::NodeSettings settings = home.settings();
  return actor({role, find_member(settings, role)->name()}, home.identity(role));
}

std::string Scene::invite(wire::Role role, unsigned uses) const {
  wire::Invite request;
  request.set_secret(random_secret());
  request.set_role(role);
  request.set_uses(uses);
  request.set_lifetime_seconds(3600);
  dial(owner, wire::DATAPOOL).call<wire::Directory>(request);
  return request.secret();
}

wire::Message Scene::try_to_join(const std::string& secret, const std::string& name,
                                 const std::string& key) const {
  wire::Join request;
  request.set_secret(secret);
  request.set_name(name);
  request.set_public_key(public_key_of(key));
  return dial(stranger, wire::DATAPOOL).ask(wrap(request));
}

Actor Scene::enrol(wire::Role role, const std::string& name) const {
  const std::string key = make_key();
  const auto joined = unwrap<wire::Joined>(try_to_join(invite(role), name, key));
  return actor({role, joined.member().name()}, {joined.certificate(), key});
}

Actor Scene::actor_as(wire::Role role) {
  if (role == wire::STRANGER) return stranger;
  if (role == wire::OWNER || role == wire::DATAPOOL) return actor_of(pool.server(), role);
  return enrol(role, role_name(role));
}

void Scene::revoke(const std::string& name) const {
  wire::Revoke request;
  request.set_name(name);
  dial(owner, wire::DATAPOOL).call<wire::Revoked>(request);
}

Line Scene::dial(const Actor& who, wire::Role role, const std::string& elsewhere) const {
  const bool joins = who.peer.role == wire::STRANGER && role == wire::DATAPOOL;
  const Service service{role, joins ? Service::Channel::joining : Service::Channel::messages};
  return Line(who.tls->dial(who.peer.role, service, {elsewhere.empty() ? address : elsewhere}));
}

TlsStream Scene::dial_data(const Actor& who) const {
  return who.tls->dial(who.peer.role, {wire::DATAPOOL, Service::Channel::data}, {address});
}

Blob Scene::put(const Actor& who, const std::string& content,
                const transfer::Access& access) const {
  const transfer::Outgoing file{Blob::of(content), std::string_view(content)};
  transfer::DataChannel(dial_data(who), transfer::Side::client).put(access, {&file, 1});
  return file.blob;
}

std::string Scene::get(const Actor& who, const Blob& blob, const transfer::Access& access) const {
  const TemporaryFolder folder;
  transfer::DataChannel(dial_data(who), transfer::Side::client)
      .get(access, {{blob, folder / "partial", folder / "whole"}});
  return read_file(folder / "whole");
}

wire::JobSpec Scene::job(const Actor& user, const std::string& script, unsigned tasks,
                         const std::string& data) const {
  wire::JobSpec spec;
  spec.set_name("job-of-" + user.peer.name);
  for (const std::string& word : Words{"sh", "-c", script}) spec.add_command(word);
  wire::Progression& numbers = *spec.add_array();
  numbers.set_step(1);
  numbers.set_count(tasks);
  wire::File& file = *spec.add_files();
  file.set_path("data");
  *file.mutable_blob() = to_wire(put(user, data));
  return spec;
}

std::uint64_t Scene::submit(const Actor& user, wire::JobSpec spec) const {
  sign_job(spec, user.peer.name, user.identity);
  return dial(user, wire::MONITOR).call<wire::JobStatus>(submission_of(std::move(spec))).id();
}

wire::Result Scene::result(const Actor& user, std::uint64_t job, TaskIndex task) const {
  wire::FindResult request;
  request.set_job(job);
  request.set_index(task);
  Line line = dial(user, wire::DATAPOOL);
  wire::ResultPage page;
  if (eventually([&] { return !(page = line.call<wire::ResultPage>(request)).results().empty(); },
                 2min)) {
    return page.results(0);
  }
  throw Error(ErrorCode::failed, "the task got no result");
}

std::unique_ptr<Line> Scene::attach(const Actor& worker, wire::Attach request) const {
  wire::WorkerHeartbeat& heartbeat = *request.mutable_heartbeat();
  heartbeat.set_slots(1);
  heartbeat.set_usual_slots(1);
  wire::Hardware& hardware = *heartbeat.mutable_hardware();
  hardware.set_cores(1);
  hardware.set_memory_bytes(limits::gibibyte);
  hardware.set_offered_memory_bytes(limits::gibibyte);
  hardware.set_free_disk_bytes(limits::gibibyte);
  heartbeat.mutable_software()->add_programs("sh");
  auto line = std::make_unique<Line>(worker.tls->dial(wire::WORKER, {wire::DISPATCHER}, {address}));
  line->send(wrap(std::move(request)));
  unwrap<wire::Attached>(line->await(&wire::Message::has_attached));
  return line;
}

Posting Scene::post(const Actor& worker, const std::string& tag) const {
  wire::Attach request;
  request.mutable_heartbeat()->mutable_software()->add_tags(tag);
  Posting posting{attach(worker, request), {}};
  posting.assignment = unwrap<wire::Assign>(posting.line->await(&wire::Message::has_assign));
  return posting;
}

std::uint64_t Scene::register_on(Line& to_monitor) {
  to_monitor.send(wrap(wire::Register(), 1));
  return unwrap<wire::Registered>(to_monitor.await(&wire::Message::has_registered)).epoch();
}

wire::SubmitJob submission_of(wire::JobSpec spec) {
  wire::SubmitJob request;
  request.set_key(random_secret());
  *request.mutable_spec() = std::move(spec);
  return request;
}

wire::Message report_of(std::uint64_t job, TaskIndex task, const std::string& output) {
  wire::Report report;
  wire::JobResults& finished = *report.add_finished();
  finished.set_job(job);
  wire::Result& result = *finished.add_results();
  result.set_index(task);
  result.set_output(output);
  return wrap(std::move(report));
}

std::string outcome(const wire::Message& answer) {
  return answer.has_failure() ? describe(from_wire(answer.failure())) : "ok";
}

}  // namespace p2hp::test
