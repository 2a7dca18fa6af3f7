#include "fdtp/http/response_parser.hpp"

#include <p2hp/error.hpp>

#include <boost/beast/http/basic_parser.hpp>

#include "fdtp/values/text.hpp"

namespace p2hp::http {
namespace {

namespace beast = boost::beast;
using Fault = beast::error_code;
using Text = beast::string_view;

constexpr std::uint32_t most_head_bytes = 16 * 1024;

}  // namespace

class ResponseParser::Beast : public beast::http::basic_parser<false> {
 public:
  explicit Beast(const Events& events) : events_(events) {
    header_limit(most_head_bytes);
    body_limit(UINT64_MAX);
  }

  ResponseHead head;

 private:
  void on_response_impl(int status, Text, int, Fault&) override { head.status = status; }

  void on_field_impl(beast::http::field, Text name, Text value, Fault& fault) override {
    if ((field_bytes_ += name.size() + value.size()) > most_head_bytes)
      fault = beast::http::error::header_limit;
    std::string key = in_lower_case({name.data(), name.size()});
    head.headers.emplace(std::move(key), std::string(value.data(), value.size()));
  }

  std::size_t on_body_impl(Text piece, Fault&) override {
    events_.on_body(head, {piece.data(), piece.size()});
    return piece.size();
  }

  std::size_t on_chunk_body_impl(std::uint64_t, Text piece, Fault& fault) override {
    return on_body_impl(piece, fault);
  }

  void on_request_impl(beast::http::verb, Text, Text, int, Fault&) override {}
  void on_header_impl(Fault&) override {}
  void on_body_init_impl(const boost::optional<std::uint64_t>&, Fault&) override {}
  void on_chunk_header_impl(std::uint64_t, Text, Fault&) override {}
  void on_finish_impl(Fault&) override {}

  const Events& events_;
  std::size_t field_bytes_ = 0;
};

ResponseParser::ResponseParser(Events events) : events_(std::move(events)) {}
ResponseParser::~ResponseParser() = default;

void ResponseParser::feed(std::string_view bytes) {
  if (waiting_.empty()) {
    waiting_ = bytes.substr(parse(bytes));
  } else {
    waiting_ += bytes;
    waiting_.erase(0, parse(waiting_));
  }
  if (waiting_.size() > most_head_bytes)
    throw Error(ErrorCode::protocol, "the head of a response is too long");
}

/// Returns how many bytes it has taken.
std::size_t ResponseParser::parse(std::string_view bytes) {
  std::size_t taken = 0;
  while (taken < bytes.size()) {
    if (!beast_) beast_ = std::make_unique<Beast>(events_);
    Fault fault;
    taken +=
        beast_->put(boost::asio::const_buffer(bytes.data() + taken, bytes.size() - taken), fault);
    if (fault == beast::http::error::need_more) break;
    if (fault) throw Error(ErrorCode::protocol, "malformed HTTP/1.1: " + fault.message());
    if (beast_->is_done()) events_.on_end(std::exchange(beast_, nullptr)->head);
  }
  return taken;
}

}  // namespace p2hp::http
