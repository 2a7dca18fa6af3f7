// What clients of the control API send.

#include "fdtp/control/encodings.hpp"
#include "fdtp/control/selection.hpp"
#include "fdtp/http/parser.hpp"
#include "tests/fuzz/catalogue.hpp"
#include "tests/fuzz/promises.hpp"

namespace p2hp::fuzz {
namespace {

/// All that the parser makes of the bytes, if they come so many at a time.
std::string parsed(std::string_view input, std::size_t at_a_time) {
  http::Parser parser(1 << 20);
  std::string waiting;
  while (!input.empty() && !parser.is_done()) {
    waiting += input.substr(0, at_a_time);
    input.remove_prefix(std::min(at_a_time, input.size()));
    while (const std::size_t taken = parser.feed(waiting)) waiting.erase(0, taken);
  }
  if (!parser.is_done()) throw Error(ErrorCode::invalid, "it is not whole");
  const http::Request& request = parser.request();
  expect(request.path.starts_with('/') && request.path.find('\0') == std::string::npos,
         "a path is absolute, and has no NUL");
  expect(request.length.value_or(parser.body().size()) == parser.body().size(),
         "a body has the length that was said");
  return request.method + " " + request.path + " " + parser.body();
}

void fuzz_control_message(std::string_view input) {
  using namespace control;
  const auto request = attempt([&] { return read_request(input, encoding_of(input)); });
  if (!request) return;
  const Message& message = **request;
  const auto again = make(*message.GetDescriptor());
  read_json(to_json(message), *again);
  expect(again->SerializeAsString() == message.SerializeAsString(), "JSON loses nothing");
  expect(accepts([&] { read_request(to_xml(message), Encoding::xml); }), "its XML is valid");
  accepts([&] { Selection(message, *call_of(*message.GetDescriptor()).reply); });
}

void fuzz_http(std::string_view input) {
  const auto at_once = attempt([&] { return parsed(input, SIZE_MAX); });
  const auto in_pieces = attempt([&] { return parsed(input, 7); });
  expect(!at_once || !in_pieces || at_once == in_pieces, "a request does not depend on its cuts");
}

}  // namespace

std::vector<Target> of_the_api() {
  return {
      {"control_json",
       fuzz_control_message,
       3000,
       {{R"({"GetJobs":{)", R"("match":)", "[", "{", R"("name":"a*\u001b",)", R"("state":"done",)",
         R"("id":)", "7", "}", "]", R"(,"order":"-id")", R"(,"fields":"steps.id,name")", "}}"},
        {R"({"SubmitJob":{"job":{)", R"("command":["é"],)", R"("hard":)", "true", R"(,"by":)",
         "null", "}}}"}}},
      {"control_xml",
       fuzz_control_message,
       3000,
       {{"<?xml version='1.0'?>", "<!-- c -->", "<GetJobs", " limit='1'", ">", "<Job>", "<ID>", "7",
         "</ID>", "<Name>", "&amp;", "<![CDATA[<]]>", "</Name>", "</Job>", "</GetJobs>"},
        {"<!DOCTYPE a [<!ENTITY x 'y'>]>", "<CreateToken", " xmlns:a='b'", " secret='AA=='",
         "/>"}}},
      {"http",
       fuzz_http,
       5000,
       {{"POST", " /a", "%20", "?", "b=c", "&", " HTTP/1.1\r\n", "Host: h\r\n",
         "Content-Length: 2\r\n", "\r\n", "ab"},
        {"PUT / HTTP/1.1\r\n", "Host: h\r\n", "Transfer-Encoding: chunked\r\n", "\r\n", "1", ";x",
         "\r\na\r\n", "0\r\n", "T: t\r\n", "\r\n"}}},
  };
}

}  // namespace p2hp::fuzz
