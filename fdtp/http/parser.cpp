#include "fdtp/http/parser.hpp"

#include <boost/beast/http/basic_parser.hpp>
#include <boost/beast/http/status.hpp>
#include <charconv>

#include "fdtp/values/quantities.hpp"
#include "fdtp/values/text.hpp"

namespace p2hp::http {
namespace {

namespace beast = boost::beast;
using Fault = beast::error_code;
using Text = beast::string_view;

constexpr std::size_t most_headers = 100;
constexpr std::uint64_t most_reserved_bytes = 256 * 1024;

std::string decoded(std::string_view text, char for_plus) {
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] != '%') {
      plain += text[at] == '+' ? for_plus : text[at];
      continue;
    }
    unsigned char byte = 0;
    const char* digits = text.data() + at + 1;
    if (text.size() - at < 3 || std::from_chars(digits, digits + 2, byte, 16).ptr != digits + 2 ||
        byte == 0) {
      throw Refusal(400, "the target has a malformed escape: " + in_quotes(text.substr(at, 3)));
    }
    plain += char(byte);
    at += 2;
  }
  return plain;
}

void read_target(std::string_view target, Request& request) {
  if (!target.starts_with('/'))
    throw Refusal(400, "the target " + in_quotes(target) + " does not start with \"/\"");
  const std::string_view path = target.substr(0, target.find('?'));
  request.path = decoded(path, '+');
  for (std::string_view rest = target.substr(path.size()); rest.size() > 1;) {
    const std::string_view pair = rest.substr(1, rest.find('&', 1) - 1);
    const std::string_view name = pair.substr(0, pair.find('='));
    const std::string value = decoded(pair.substr(std::min(name.size() + 1, pair.size())), ' ');
    if (!request.query.emplace(decoded(name, ' '), value).second)
      throw Refusal(400, in_quotes(name) + " is given twice in the query");
    rest.remove_prefix(pair.size() + 1);
  }
}

}  // namespace

class Parser::Beast : public beast::http::basic_parser<true> {
 public:
  explicit Beast(std::size_t most_head_bytes) : most_head_bytes_(most_head_bytes) {
    header_limit(std::uint32_t(most_head_bytes));
    body_limit(UINT64_MAX);
  }

  std::size_t feed(std::string_view bytes) {
    const bool had_head = is_header_done();
    std::size_t taken = 0;
    while (taken < bytes.size() && !is_done() && had_head == is_header_done()) {
      Fault fault;
      taken += put(boost::asio::const_buffer(bytes.data() + taken, bytes.size() - taken), fault);
      if (fault == beast::http::error::header_limit) throw too_long();
      if (fault == beast::http::error::need_more) {
        if (head_bytes_ + bytes.size() - (had_head ? taken : 0) > most_head_bytes_)
          throw too_long();
        break;
      }
      if (fault) throw Refusal(400, "malformed HTTP/1.1: " + fault.message());
    }
    if (had_head) return taken;
    if ((head_bytes_ += taken) > most_head_bytes_) throw too_long();
    if (is_header_done()) finish_head();
    return taken;
  }

  Request request;
  std::string body;

 private:
  Refusal too_long() const {
    return {is_header_done() ? 400 : 431,
            (is_header_done() ? "a chunk's head" : "a request's line and headers") +
                (" may have at most " + size_text(most_head_bytes_))};
  }

  void finish_head() {
    head_bytes_ = 0;
    // Beast takes other codings for no body, and what follows for the next request.
    if (request.headers.contains("transfer-encoding") &&
        !beast::iequals(request.header("transfer-encoding"), "chunked"))
      throw Refusal(501, "the only transfer coding is \"chunked\"");
    if (version_ == 11 && !request.headers.contains("host"))
      throw Refusal(400, "malformed HTTP/1.1: there is no Host header");
    if (!chunked()) request.length = content_length().value_or(0);
  }

  void on_request_impl(beast::http::verb, Text method, Text target, int version, Fault&) override {
    request.method.assign(method.data(), method.size());
    version_ = version;
    read_target({target.data(), target.size()}, request);
  }

  void on_field_impl(beast::http::field, Text name, Text value, Fault&) override {
    if (in_body_) return;  // a trailer
    if (++headers_ > most_headers)
      throw Refusal(431, "a request has at most " + std::to_string(most_headers) + " headers");
    std::string key = in_lower_case({name.data(), name.size()});
    const auto [header, is_new] = request.headers.try_emplace(std::move(key));
    (header->second += is_new ? "" : ", ").append(value.data(), value.size());
  }

  std::size_t on_body_impl(Text piece, Fault&) override {
    body.append(piece.data(), piece.size());
    return piece.size();
  }

  std::size_t on_chunk_body_impl(std::uint64_t, Text piece, Fault& fault) override {
    return on_body_impl(piece, fault);
  }

  void on_header_impl(Fault&) override { in_body_ = true; }
  void on_response_impl(int, Text, int, Fault&) override {}
  void on_body_init_impl(const boost::optional<std::uint64_t>& length, Fault&) override {
    body.reserve(std::min(length.value_or(0), most_reserved_bytes));
  }
  void on_chunk_header_impl(std::uint64_t, Text, Fault&) override {}
  void on_finish_impl(Fault&) override {}

  std::size_t most_head_bytes_;
  std::size_t head_bytes_ = 0;
  std::size_t headers_ = 0;
  int version_ = 0;
  bool in_body_ = false;
};

Parser::Parser(std::size_t most_head_bytes) : beast_(std::make_unique<Beast>(most_head_bytes)) {}
Parser::~Parser() = default;

std::size_t Parser::feed(std::string_view bytes) {
  return beast_->feed(bytes);
}

bool Parser::has_head() const {
  return beast_->is_header_done();
}

bool Parser::is_done() const {
  return beast_->is_done();
}

bool Parser::keeps_alive() const {
  return beast_->keep_alive();
}

Request& Parser::request() {
  return beast_->request;
}

std::string& Parser::body() {
  return beast_->body;
}

std::string head_of(const Response& response, bool closes) {
  const Text reason = obsolete_reason(beast::http::int_to_status(unsigned(response.status)));
  std::string head = "HTTP/1.1 " + std::to_string(response.status) + " ";
  head.append(reason.data(), reason.size());
  const auto add = [&](const std::string& name, const std::string& value) {
    head += "\r\n" + name + ": " + printable(value);
  };
  add("Content-Type", response.content_type);
  add("Content-Length", std::to_string(response.body.size() + response.rest));
  add("X-Content-Type-Options", "nosniff");
  add("Connection", closes ? "close" : "keep-alive");
  for (const auto& [name, value] : response.headers) add(name, value);
  return head + "\r\n\r\n";
}

}  // namespace p2hp::http
