#include <fmt/format.h>

#include "datapool/server/ledger/components/component_handlers.hpp"
#include "datapool/server/ledger/components/services.hpp"
#include "fdtp/control/call.hpp"
#include "fdtp/control/selection.hpp"
#include "fdtp/control/services.pb.h"
#include "fdtp/values/limits.hpp"
#include "fdtp/values/text.hpp"

namespace p2hp::datapool {
namespace {

using Page = control::Page<control::ServiceList>;

constexpr unsigned usual_seconds = 30;
constexpr unsigned longest_lease_seconds = 3600;
constexpr std::size_t most_registration_bytes = 4 * limits::kibibyte;
constexpr std::size_t most_body_bytes = limits::mebibyte;

bool may_see(const Peer& user, const Services::Name& name, const Services::Lease& lease) {
  return lease.open || has_access(user, name.first);
}

control::Service describe(control::Service::Kind kind, const std::string& name,
                          const Addresses& addresses, const std::string& description) {
  control::Service service;
  service.set_name(name);
  service.set_kind(kind);
  service.set_owner("");
  service.set_description(description);
  service.mutable_addresses()->Add(addresses.begin(), addresses.end());
  service.set_open(false);
  return service;
}

control::Service describe(const Books& books, const Services::Name& name,
                          const Services::Lease& lease) {
  control::Service service =
      describe(control::Service::COMPONENT, name.second, lease.addresses, lease.description);
  service.set_owner(name.first);
  service.set_open(lease.open);
  service.set_seconds_left(double(lease.ends - books.clock) / 1000);
  return service;
}

void add_own_roles(const Books& books, Page& page) {
  const wire::Directory directory = books.services->monitors().describe();
  const auto add = [&](control::Service::Kind kind, const wire::Endpoint& role, const char* text) {
    const auto& where = role.addresses().empty() ? directory.addresses() : role.addresses();
    page.add_if_matching(describe(kind, role.name(), {where.begin(), where.end()}, text));
  };
  wire::Endpoint datapool = books.host.own_site();
  if (datapool.name().empty()) datapool.set_name(books.own_name);
  add(control::Service::DATAPOOL, datapool, "keeps the pool's records and files");
  for (const wire::Endpoint& monitor : directory.monitors()) {
    add(control::Service::MONITOR, monitor,
        &monitor == &directory.monitors(0) ? "leads" : "stands by");
  }
  for (const wire::Endpoint& dispatcher : books.services->dispatchers())
    add(control::Service::DISPATCHER, dispatcher, "runs a domain");
}

control::ServiceList get_services(Books& books, const Peer& user,
                                  const control::GetServices& request) {
  Page page(request);
  books.services->expire(books);
  add_own_roles(books, page);
  for (const auto& [name, lease] : books.services->components()) {
    if (may_see(user, name, lease)) page.add_if_matching(describe(books, name, lease));
  }
  return page.reply();
}

Outcome register_service(const Call& call, const control::RegisterService& request) {
  Page page(request);
  check_member_name(request.name());
  const unsigned seconds = request.has_lease_seconds() ? request.lease_seconds() : usual_seconds;
  if (seconds < 2 || seconds > longest_lease_seconds)
    throw Error(ErrorCode::invalid, "a lease lasts from 2 s to an hour");
  if (request.key().empty() || request.ByteSizeLong() > most_registration_bytes)
    throw Error(ErrorCode::invalid, "a registration needs a key, and has at most 4 KiB");
  const Services::Name name(call.member.name, request.name());
  const Services::Lease& lease =
      call.books.services->grant(call.books, name,
                                 {.key = request.key(),
                                  .description = request.description(),
                                  .addresses = addresses_in(request),
                                  .open = request.open(),
                                  .ends_with_link = request.ends_with_link(),
                                  .millis = std::int64_t{1000} * seconds,
                                  .link = call.link});
  control::Service service = describe(call.books, name, lease);
  service.set_lease(lease.key);
  page.add(std::move(service));
  return wrap(page.reply());
}

control::ServiceList unregister(Books& books, const Peer& user,
                                const control::UnregisterServices& request) {
  Page page(request);
  for (const auto& [name, lease] : std::map(books.services->components())) {
    control::Service service = describe(books, name, lease);
    service.set_lease(lease.key);  // so that a component can name no other than itself
    const bool is_own = name.first == user.name;
    if (!is_own) service.clear_lease();
    if (!(is_own || user.role == wire::OWNER) || !page.matches(service)) continue;
    books.services->end(books, name, "service.unregistered", "was unregistered by " + user.name);
    service.clear_lease();
    page.add(std::move(service));
  }
  return page.reply();
}

/// Empty if there is none.
std::string box_for(const Services& services, const Peer& sender, const std::string& to) {
  const std::size_t slash = to.find('/');
  std::vector<Services::Name> candidates = {{sender.name, to}, {role_name(wire::OWNER), to}};
  if (slash != std::string::npos) candidates = {{to.substr(0, slash), to.substr(slash + 1)}};
  for (const Services::Name& name : candidates) {
    const auto found = services.components().find(name);
    if (found != services.components().end() && may_see(sender, name, found->second))
      return full_name(name);
  }
  return {};
}

void check_body(const std::string& body) {
  if (body.size() <= most_body_bytes) return;
  throw Error(ErrorCode::invalid,
              "a message or an answer has at most 1 MiB; pass more with `p2hp data put`");
}

Outcome miss_component(const Call& call, const std::string& to, unsigned seconds) {
  if (call.may_wait && call.books.services->awaits_components(call.books)) {
    return Wait{std::chrono::seconds(seconds), [](const Books& books) {
                  return books.changed_topics.contains(Services::topic) ||
                         !books.services->awaits_components(books);
                }};
  }
  throw Error(ErrorCode::not_found,
              fmt::format("no component named {} is there for you; `p2hp services` lists them, and "
                          "another user's is USER/NAME",
                          in_quotes(to)));
}

Outcome await_answer(const Call& call, const Mailboxes::Letter& letter, unsigned seconds) {
  if (letter.error) throw Error(*letter.error, letter.body);
  if (letter.is_answered) {
    control::MessageAnswer answer;
    answer.set_body(letter.body);
    return wrap(std::move(answer));
  }
  if (call.may_wait) return wait_for_topic(letter.topic(), seconds);
  throw Error(ErrorCode::unavailable,
              fmt::format("the component {} has not answered within {} s, and may yet act on the "
                          "message; see its log",
                          letter.box, seconds));
}

Outcome send_message(const Call& call, const control::SendMessage& request) {
  check_body(request.body());
  if (request.key().empty() ||
      std::max(request.key().size(), request.kind().size()) > limits::name_bytes) {
    throw Error(ErrorCode::invalid,
                "a message needs a key; that and its kind have at most 255 bytes each");
  }
  const unsigned seconds = request.wait_seconds() == 0
                               ? usual_seconds
                               : std::min(request.wait_seconds(), control::longest_wait_seconds);
  Mailboxes& mailboxes = call.books.services->mailboxes();
  if (const Mailboxes::Letter* letter = mailboxes.find(call.member.name, request.key()))
    return await_answer(call, *letter, seconds);
  const std::string box = box_for(*call.books.services, call.member, request.to());
  if (box.empty() || !call.may_wait) return miss_component(call, request.to(), seconds);
  Mailboxes::Letter letter{.sender = call.member.name,
                           .key = request.key(),
                           .box = box,
                           .kind = request.kind(),
                           .body = request.body(),
                           .ends = call.books.clock + std::int64_t{1000} * seconds};
  return await_answer(call, mailboxes.post(call.books, std::move(letter)), seconds);
}

void take_answers(const Call& call, const std::string& box,
                  const control::ReceiveMessages& request) {
  for (const control::ReceiveMessages::Answer& answer : request.answers())
    check_body(answer.body());
  for (const control::ReceiveMessages::Answer& answer : request.answers()) {
    Mailboxes& mailboxes = call.books.services->mailboxes();
    if (answer.error().empty()) {
      mailboxes.answer(call.books, box, answer.id(), answer.body(), std::nullopt);
    } else {
      mailboxes.answer(call.books, box, answer.id(), answer.error().substr(0, limits::error_text),
                       answer.invalid() ? ErrorCode::invalid : ErrorCode::failed);
    }
  }
}

Outcome receive_messages(const Call& call, const control::ReceiveMessages& request) {
  Services& services = *call.books.services;
  const Services::Name name(call.member.name, request.name());
  const Services::Lease& lease = services.require(name, request.lease());
  if (call.may_wait) services.renew(call.books, name, call.link);
  take_answers(call, full_name(name), request);
  control::MessageList list;
  const std::size_t most = request.has_limit() ? request.limit() : SIZE_MAX;
  for (const auto& [id, letter] : services.mailboxes().read(call.books, full_name(name), most)) {
    control::MessageList::Entry& entry = *list.add_messages();
    entry.set_id(id);
    entry.set_sender(letter->sender);
    entry.set_kind(letter->kind);
    entry.set_body(letter->body);
  }
  if (!list.messages().empty() || request.wait_seconds() == 0 || !call.may_wait)
    return wrap(std::move(list));
  const auto half_of_lease = std::uint32_t(lease.millis / 2000);
  return wait_for_topic(full_name(name), std::min(request.wait_seconds(), half_of_lease));
}

}  // namespace

Handlers service_handlers() {
  return {handler(is_user, get_services), handler(is_user, register_service),
          handler(is_user, unregister), handler(is_user, send_message),
          handler(is_user, receive_messages)};
}

}  // namespace p2hp::datapool
