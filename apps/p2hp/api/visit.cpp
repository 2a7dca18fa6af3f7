#include "apps/p2hp/api/visit.hpp"

#include <fmt/format.h>

#include "fdtp/control/access.pb.h"
#include "fdtp/control/text.hpp"
#include "fdtp/values/limits.hpp"
#include "fdtp/values/quantities.hpp"

namespace p2hp::cli::api {
namespace {

/// For each member, so that none can use the server's connections or memory up.
constexpr std::uint64_t most_busy = 128;
constexpr std::uint64_t most_waiting = 256;
constexpr std::uint64_t most_held_bytes = 128 * limits::mebibyte;

constexpr Duration check_interval = 1s;

std::string token_in(const http::Request& request) {
  constexpr std::string_view scheme = "bearer ";
  const std::string given = request.header("authorization");
  const std::size_t start = given.find_first_not_of(' ', scheme.size());
  if (in_lower_case(given).starts_with(scheme) && start != given.npos) return given.substr(start);
  throw http::Refusal(401,
                      "this needs a token: send what `p2hp token create` prints in the header "
                      "\"Authorization: Bearer TOKEN\"");
}

}  // namespace

void Traffic::count(int status) {
  const std::scoped_lock lock(mutex_);
  ++responses_[status];
}

std::map<int, std::uint64_t> Traffic::responses() {
  const std::scoped_lock lock(mutex_);
  return responses_;
}

std::shared_ptr<void> Traffic::take_request(const std::string& member, bool waits) {
  if (waits)
    return take(Kind::waiting, member, 1, most_waiting, fmt::format("{} long polls", most_waiting));
  return take(Kind::busy, member, 1, most_busy, fmt::format("{} requests", most_busy));
}

std::shared_ptr<void> Traffic::take_bytes(const std::string& member, std::uint64_t bytes,
                                          bool may_refuse) {
  return take(Kind::bytes, member, bytes, may_refuse ? most_held_bytes : UINT64_MAX,
              size_text(most_held_bytes) + " of messages");
}

std::shared_ptr<void> Traffic::take(Kind kind, const std::string& member, std::uint64_t amount,
                                    std::uint64_t most, const std::string& what) {
  const std::scoped_lock lock(mutex_);
  std::uint64_t& taken = taken_[{kind, member}];
  if (taken >= most)
    throw http::Refusal(429, "a member may have " + what + " open at once; wait for some");
  taken += amount;
  return {&taken, [this, amount](std::uint64_t* count) {
            const std::scoped_lock again(mutex_);
            *count -= amount;
          }};
}

Visit::Visit(Backend& backend, std::shared_ptr<Traffic> traffic,
             std::shared_ptr<http::Exchange> exchange)
    : backend_(backend), traffic_(std::move(traffic)), exchange_(std::move(exchange)) {
  if (request().header("content-type").find("xml") != std::string::npos)
    encoding = control::Encoding::xml;
}

void Visit::run(const Step& step) {
  try {
    step(*this);
  } catch (const Error& error) {
    refuse(error);
  } catch (const std::exception& error) {
    refuse({ErrorCode::failed, error.what()});
  }
}

void Visit::run_on(Crew& crew, Step step) {
  // No member's name has a space.
  const std::string client = member_.name.empty() ? " " + request().origin : member_.name;
  if (!crew.add(client, [self = shared_from_this(), step = std::move(step)] { self->run(step); }))
    refuse({ErrorCode::unavailable, "the gateway has too much to do; try again"});
}

void Visit::admit(Step step) {
  token_ = Digest::of(token_in(request()));
  run_on(backend_.quick, [step = std::move(step)](Visit& visit) {
    visit.check_token();
    visit.place_ = visit.traffic_->take_request(visit.member_.name, false);
    visit.session_ = visit.backend_.deputies.of(visit.member_);
    visit.exchange_->trust();
    step(visit);
  });
}

void Visit::check_token() {
  if (Clock::now() < next_check_) return;
  next_check_ = Clock::now() + check_interval;
  control::CheckToken question;
  question.set_digest(std::string(token_.bytes()));
  wire::Message answer = backend_.server.ask(wrap(question));
  if (answer.has_failure() && unexpected(answer).code() == ErrorCode::denied)
    throw http::Refusal(401, answer.failure().message());
  const auto token = unwrap<control::Token>(std::move(answer));
  member_ = {token.role(), token.member()};
  read_only_ = token.read_only();
}

void Visit::require_right_to_change(const std::string& what) const {
  if (read_only_) throw Error(ErrorCode::denied, "this token is read-only, so it cannot " + what);
}

void Visit::begin_long_poll() {
  place_ = traffic_->take_request(member_.name, true);
  next_check_ = {};
}

void Visit::read_body(std::size_t most, std::function<void(Visit&, const std::string&)> step) {
  bytes_ =
      traffic_->take_bytes(member_.name, std::min(request().length.value_or(most), most), true);
  exchange_->read_body(most, [self = shared_from_this(), step = std::move(step)](std::string body) {
    self->run_on(self->backend_.quick,
                 [step, body = std::move(body)](Visit& visit) { step(visit, body); });
  });
}

void Visit::hold_bytes(std::size_t bytes) {
  bytes_.reset();
  bytes_ = traffic_->take_bytes(member_.name, bytes, false);
}

void Visit::respond(http::Response response, std::function<void()> sent) {
  if (std::exchange(has_responded_, true)) return;  // too late: letting go of it cuts it off
  traffic_->count(response.status);
  backend_.log({fmt::format("https: {} {} from {} at {}: {} after {}",
                            request().method.substr(0, 20), request().path.substr(0, 200),
                            member_.name.empty() ? "a stranger" : member_.name, request().origin,
                            response.status, duration_text(Clock::now() - start_)),
                LogLevel::debug});
  // Each further request of a stranger takes a connection, and those are rationed.
  response.closes = !session_ || response.status == 401;
  response.headers.emplace_back("Cache-Control", "no-store");
  exchange_->respond(std::move(response), [self = shared_from_this(), sent = std::move(sent)] {
    if (sent) sent();
  });
}

void Visit::refuse(const Error& why) {
  http::Response response{http::status_of(why), content_type(), control::to_text(why, encoding)};
  if (response.status == 401) response.headers.emplace_back("WWW-Authenticate", "Bearer");
  if (why.retryable()) response.headers.emplace_back("Retry-After", "1");
  respond(std::move(response));
}

const char* Visit::content_type() const {
  return encoding == control::Encoding::xml ? "application/xml; charset=utf-8" : "application/json";
}

}  // namespace p2hp::cli::api
