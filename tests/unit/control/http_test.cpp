#include <sys/socket.h>

#include <array>
#include <atomic>
#include <catch2/catch.hpp>
#include <mutex>
#include <thread>

#include "fdtp/http/server.hpp"
#include "fdtp/tls/sockets.hpp"
#include "tests/fixtures/process.hpp"

namespace p2hp::http {
namespace {

using Catch::Contains;
using Catch::EndsWith;
using Catch::StartsWith;

constexpr std::size_t mebibyte = 1 << 20;

class Browser {
 public:
  explicit Browser(std::uint16_t port)
      : socket_(std::move(start_connections({"127.0.0.1", port})[0])) {
    await(POLLOUT, 30s);
  }

  /// Returns how much the server took before it paused for so long.
  std::size_t send(std::string_view bytes, Duration patience = 30s) {
    std::size_t sent = 0;
    while (sent < bytes.size() && await(POLLOUT, patience)) {
      const ssize_t size = ::send(socket_.get(), &bytes[sent], bytes.size() - sent, MSG_NOSIGNAL);
      if (size <= 0) break;
      sent += size;
    }
    return sent;
  }

  /// Up to that text, or to the end of the connection.
  std::string read(const std::string& end = "") {
    std::string text;
    std::array<char, 65536> buffer;
    while ((end.empty() || !text.ends_with(end)) && await(POLLIN, 30s)) {
      const ssize_t size = ::recv(socket_.get(), buffer.data(), buffer.size(), 0);
      if (size <= 0) break;
      text.append(buffer.data(), size);
    }
    return text;
  }

  bool await(short events, Duration limit) {
    pollfd request{.fd = socket_.get(), .events = events};
    return wait_for({&request, 1}, limit, {});
  }

 private:
  Descriptor socket_;
};

class Site {
 public:
  explicit Site(Limits limits = {.head_time = 60s, .lag = 60s})
      : server_(loop_, [this](const std::shared_ptr<Exchange>& each) { serve(each); }, limits) {
    Descriptor listener = listen_on({"127.0.0.1", 0});
    port = local_port(listener.get());
    server_.listen(std::move(listener));
    thread_ = std::jthread([this] { loop_.run(); });
  }
  ~Site() { loop_.stop(); }

  std::string ask(const std::string& bytes) const {
    Browser browser(port);
    browser.send(bytes);
    return browser.read();
  }

  std::shared_ptr<Exchange> await_parked() {
    std::shared_ptr<Exchange> parked;
    REQUIRE(test::eventually([&] {
      const std::scoped_lock lock(mutex_);
      return (parked = std::move(parked_)) != nullptr;
    }));
    return parked;
  }

  std::uint16_t port = 0;

 private:
  void serve(const std::shared_ptr<Exchange>& exchange) {
    const Request& request = exchange->request();
    if (request.path == "/throw") throw Error(ErrorCode::not_found, "no such\nthing");
    if (request.path == "/drop") return;
    if (request.path == "/park") {
      exchange->trust();
      const std::scoped_lock lock(mutex_);
      parked_ = exchange;
      return;
    }
    exchange->read_body(1000, [exchange](const std::string& body) {
      const Request& asked = exchange->request();
      const std::string word = asked.query.contains("q") ? asked.query.at("q") : "";
      exchange->respond({.body = asked.path + word + body + ".", .headers = {{"Echo", word}}});
    });
  }

  std::mutex mutex_;
  std::shared_ptr<Exchange> parked_;
  EventLoop loop_;
  Server server_;
  std::jthread thread_;
};

const std::string post = "POST / HTTP/1.1\r\nHost: h\r\n";
const std::string park = "PUT /park HTTP/1.1\r\nHost: h\r\n";

TEST_CASE("one connection carries requests in turn, however their bytes are cut") {
  const Site site;
  const std::string requests =
      "GET /a%20b?q=c+d%0d%0aX:&r HTTP/1.1\r\nHOST: h\r\n\r\n\r\n"
      "HEAD /head HTTP/1.1\r\nHost: h\r\n\r\n" +
      post + "Content-Length: 3\r\n\r\none" + post +
      "Connection: close\r\nTransfer-Encoding: chunked\r\n\r\n"
      "1\r\nt\r\n2;x=y\r\nwo\r\n0\r\nLate: z\r\n\r\n";
  const std::string whole = site.ask(requests);
  CHECK_THAT(whole, Contains("Echo: c d\\x0d\\x0aX:\r\n\r\n/a bc d\r\nX:.HTTP/1.1 200 OK"));
  CHECK_THAT(whole, Contains("Content-Length: 6\r\n") && !Contains("/head"));
  CHECK_THAT(whole, Contains("/one.HTTP") && EndsWith("/two."));
  Browser browser(site.port);
  for (const char& letter : requests) {
    browser.send({&letter, 1});
    std::this_thread::yield();
  }
  CHECK(browser.read() == whole);
}

TEST_CASE("what is malformed or too large is refused in words, and its connection closed") {
  const auto [request, status, why] = GENERATE_COPY(table<std::string, std::string, std::string>({
      {"\x16\x03\x01 hello\r\n\r\n", "400", "malformed HTTP/1.1"},
      {"GET / HTTP/2.0\r\n\r\n", "400", "bad version"},
      {"GET / HTTP/1.1\r\n\r\n", "400", "no Host header"},
      {"GET /%zz HTTP/1.1\r\nHost: h\r\n\r\n", "400", "malformed escape"},
      {"GET /%00 HTTP/1.1\r\nHost: h\r\n\r\n", "400", "malformed escape"},
      {post + "Content-Length: 1\r\nContent-Length: 2\r\n\r\n", "400", "Content-Length"},
      {post + "Content-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n", "400", "Transfer-Enc"},
      {post + "Transfer-Encoding: gzip\r\n\r\n", "501", "chunked"},
      {post + "Transfer-Encoding: chunked\r\n\r\nxyz\r\n", "400", "bad chunk"},
      {post + "Transfer-Encoding: chunked\r\n\r\n1;" + std::string(mebibyte, 'x'), "400",
       "chunk's head"},
      {post + "Transfer-Encoding: chunked\r\n\r\nfffff\r\n" + std::string(2000, 'x'), "413",
       "limit of 1000 B"},
      {post + "Expect: 100-continue\r\nContent-Length: 9999999999\r\n\r\n", "413",
       "limit of 1000 B"},
      {post + "Cookie: " + std::string(mebibyte, 'x'), "431", "at most 16"},
      {"GET /" + std::string(mebibyte, 'x'), "431", "at most 16"},
      {"GET /throw HTTP/1.0\r\n\r\n", "404", "no such\\x0athing"},
      {"GET /drop HTTP/1.0\r\n\r\n", "500", "got no answer"},
  }));
  CHECK_THAT(Site().ask(request),
             StartsWith("HTTP/1.1 " + status) && Contains("Connection: close") && Contains(why));
}

TEST_CASE("a client that trickles its head or its body is refused") {
  const Site site({.head_time = 300ms, .lag = 300ms});
  const std::string start = GENERATE_COPY(post + "Slow: ", post + "Content-Length: 1000\r\n\r\n");
  Browser browser(site.port);
  browser.send(start);
  int sent = 0;
  for (; sent < 900 && !browser.await(POLLIN, 30ms); ++sent) browser.send("x");
  CHECK(sent < 900);  // or it was refused only for falling silent
  CHECK_THAT(browser.read(), StartsWith("HTTP/1.1 408"));
}

TEST_CASE("a long poll is answered from another thread, and learns that its client has gone") {
  Site site;
  auto browser = std::make_unique<Browser>(site.port);
  browser->send(park + "\r\n");
  site.await_parked()->respond({.body = "news"});
  CHECK_THAT(browser->read("news"), StartsWith("HTTP/1.1 200"));
  browser->send(park + "\r\n");
  const auto poll = site.await_parked();
  CHECK_FALSE(poll->is_abandoned());
  browser.reset();
  CHECK(test::eventually([&] { return poll->is_abandoned(); }));
}

TEST_CASE("large bodies flow no faster than they are taken, either way") {
  Site site;
  const std::string body = test::random_bytes(48 * mebibyte, 1);
  Browser browser(site.port);
  browser.send(park + "Content-Length: " + std::to_string(body.size()) + "\r\n\r\n");
  const auto exchange = site.await_parked();
  const std::size_t unasked = browser.send(body, 200ms);
  CHECK(unasked < body.size() / 2);

  std::string got;
  std::atomic<std::size_t> returned = 0;
  const std::function<void()> send_on = [&] {
    if (returned == got.size()) return;
    exchange->send(got.substr(returned.fetch_add(mebibyte), mebibyte), send_on);
  };
  const Exchange::Take take = [&](const std::string& piece) {
    got += piece;
    if (!piece.empty()) return exchange->read_piece(take);
    exchange->respond({.rest = got.size(), .closes = true}, send_on);
  };
  exchange->read_piece(take);
  browser.send(std::string_view(body).substr(unasked));
  REQUIRE(test::eventually([&] { return returned > 0; }));
  browser.await(POLLHUP, 200ms);
  CHECK(returned < body.size() / 2);
  CHECK(browser.read().ends_with(body));
}

TEST_CASE("strangers make room for newcomers, and a member's long poll does not") {
  Site site({.head_time = 60s, .connections = 2});
  Browser member(site.port);
  member.send(park + "\r\n");
  const auto poll = site.await_parked();
  Browser stranger(site.port);
  Browser second_member(site.port);
  second_member.send(park + "\r\n");
  const auto second_poll = site.await_parked();
  CHECK(stranger.read().empty());
  second_poll->respond({.body = "a", .rest = 1});  // so it is known to be trusted by now
  second_member.read("a");
  CHECK_THAT(Browser(site.port).read(), StartsWith("HTTP/1.1 503"));
  poll->respond({.body = "news"});
  CHECK_THAT(member.read("news"), EndsWith("news"));
}

}  // namespace
}  // namespace p2hp::http
