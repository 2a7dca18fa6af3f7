#include "apps/p2hp/dashboard/site.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "apps/p2hp/dashboard/page_files.hpp"
#include "datapool/client/control_calls.hpp"
#include "fdtp/control/encodings.hpp"
#include "fdtp/values/digest.hpp"

namespace p2hp::cli {
namespace {

constexpr std::size_t longest_message = 64 * 1024;
/// The page asks again by itself, and must be able to say soon that the pool is lost.
constexpr Duration patience = 2s;

/// Whoever has the token can do no more than the page does: not run a job, nor make a lasting
/// token.
constexpr std::array<std::string_view, 6> actions = {"CancelJobs",       "RetryJobs",
                                                     "DrainNodes",       "ReadmitNodes",
                                                     "CreateInvitation", "RevokeInvitations"};

constexpr const char* content_security_policy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'";

http::Response response(int status, std::string_view extension, std::string body) {
  static const std::map<std::string_view, std::string> types = {
      {".css", "text/css"},      {".html", "text/html"}, {".js", "text/javascript"},
      {".svg", "image/svg+xml"}, {".txt", "text/plain"}, {".json", "application/json"}};
  const auto type = types.find(extension);
  return {.status = status,
          .content_type = (type == types.end() ? "text/plain" : type->second) + "; charset=utf-8",
          .body = std::move(body),
          .headers = {{"Content-Security-Policy", content_security_policy},
                      {"Cross-Origin-Opener-Policy", "same-origin"},
                      {"Cross-Origin-Resource-Policy", "same-origin"},
                      {"Referrer-Policy", "no-referrer"},
                      {"Cache-Control", "no-store"}}};
}

http::Response refusal(int status, const std::string& why) {
  return response(status, ".txt", why + "\n");
}

http::Response refusal(const Error& error) {
  return response(http::status_of(error), ".json",
                  control::to_text(error, control::Encoding::json));
}

http::Response reply_to(const control::Message& request, const wire::Message& answer) {
  try {
    const auto reply = datapool::control_calls::reply_in(request, answer);
    return response(200, ".json", control::to_text(request, *reply, control::Encoding::json));
  } catch (const Error& error) {
    return refusal(error);
  }
}

http::Response file_at(std::string_view path) {
  const std::string_view name = path == "/" ? "index.html" : path.substr(path.empty() ? 0 : 1);
  const auto files = page_files();
  const auto file = std::ranges::find(files, name, &PageFile::name);
  if (file == files.end()) return refusal(404, "the dashboard has no such file");
  return response(200, fs::path(name).extension().string(), std::string(file->text));
}

void check_allowed(const control::Message& request) {
  const google::protobuf::Descriptor& type = *request.GetDescriptor();
  if (control::call_of(type).reads_only || std::ranges::count(actions, type.name()) > 0) return;
  throw Error(ErrorCode::denied,
              "the dashboard does not pass " + type.name() + " on; send it with `p2hp call`");
}

}  // namespace

DashboardSite::DashboardSite(Home home, std::uint16_t port)
    : home_(std::move(home)), port_(fmt::format(":{}", port)), token_(to_hex(random_secret())) {}

std::string DashboardSite::link() const {
  return fmt::format("http://127.0.0.1{}/#token={}", port_, token_);
}

void DashboardSite::serve(const std::shared_ptr<http::Exchange>& exchange) {
  const http::Request& request = exchange->request();
  if (auto refused = refuse_other_sites(request)) return exchange->respond(*std::move(refused));
  if (request.path != "/call" && request.method == "GET")
    return exchange->respond(file_at(request.path));
  if (!has_token(request)) {
    http::Response locked = refusal(401, "open the link that `p2hp dashboard` has printed");
    locked.headers.emplace_back("WWW-Authenticate", "Bearer");
    return exchange->respond(std::move(locked));
  }
  if (request.path != "/call" || request.method != "POST")
    return exchange->respond(refusal(404, "control messages go to POST /call"));
  exchange->trust();
  exchange->read_body(longest_message,
                      [this, exchange](const std::string& text) { pass_on(exchange, text); });
}

/// Another site can have its own name resolve to 127.0.0.1, or have the browser post to this one.
std::optional<http::Response> DashboardSite::refuse_other_sites(
    const http::Request& request) const {
  const std::string host = request.header("host");
  if (host != "127.0.0.1" + port_ && host != "localhost" + port_) {
    return refusal(403, fmt::format("the dashboard answers only as 127.0.0.1{0} or localhost{0}; "
                                    "a tunnel must keep the port's number",
                                    port_));
  }
  if (request.headers.contains("origin") && request.header("origin") != "http://" + host)
    return refusal(403, "the dashboard answers only its own page");
  return std::nullopt;
}

bool DashboardSite::has_token(const http::Request& request) const {
  const std::string shown = request.header("authorization");
  const std::string right = "Bearer " + token_;
  return is_same_secret(shown, right);
}

void DashboardSite::pass_on(const std::shared_ptr<http::Exchange>& exchange,
                            const std::string& text) {
  try {
    const std::shared_ptr request = control::read_request(text, control::Encoding::json);
    check_allowed(*request);
    datapool::control_calls::ask(session(), *request, [exchange, request](wire::Message&& answer) {
      exchange->respond(reply_to(*request, answer));
    });
  } catch (const Error& error) {
    exchange->respond(refusal(error));
  }
}

/// The home may join a pool, or leave it for another, while the page is open.
datapool::Session& DashboardSite::session() {
  if (!home_.is_set_up()) {
    session_.reset();
    throw Error(ErrorCode::not_found, "no pool is set up in " + home_.folder().string());
  }
  std::string membership = home_.authority().certificate + home_.settings().SerializeAsString();
  if (!session_ || membership != membership_) {
    session_.emplace(home_, datapool::Session::Options{.patience = patience});
    membership_ = std::move(membership);
  }
  return *session_;
}

}  // namespace p2hp::cli
