// What ranks, workers and relays read from each other.

#include "fdtp/http/response_parser.hpp"
#include "tests/fuzz/catalogue.hpp"
#include "tests/fuzz/promises.hpp"
#include "worker/relay/door_socket.hpp"

namespace p2hp::fuzz {
namespace {

using namespace std::string_literals;

/// `read` feeds a new reader through the function that it gets, and returns what came of that.
template <typename Read>
void expect_same_however_cut(std::string_view input, Read read) {
  const auto in_pieces_of = [&](std::size_t size) {
    return attempt([&] {
      return read([&](const auto& feed) {
        for (std::size_t at = 0; at < input.size(); at += size) feed(input.substr(at, size));
      });
    });
  };
  const auto at_once = in_pieces_of(input.size());
  const auto in_pieces = in_pieces_of(3);
  expect(!at_once || !in_pieces || at_once == in_pieces, "it does not depend on its cuts");
}

void expect_fit(const relay::Piece& piece) {
  expect(!piece->empty() && piece->size() <= rank_door::longest_piece, "a piece has a lawful size");
}

void fuzz_relay_path(std::string_view input) {
  const auto target = attempt([&] { return relay::Target::parse(input); });
  if (!target) return;
  expect(target->rank < target->gang.ranks && target->to < target->gang.ranks, "ranks exist");
  expect(target->to || !target->number, "a piece has a receiver");
  expect(relay::Target::parse(target->path()) == target, "a path can be written again");
}

void fuzz_standing(std::string_view input) {
  const auto standing = attempt([&] { return relay::Standing::parse(input); });
  expect(!standing || relay::Standing::parse(standing->text()) == standing, "it can be written");
}

void fuzz_letters(std::string_view input) {
  expect_same_however_cut(input, [](const auto& cut) {
    relay::LetterReader reader;
    std::string all;
    cut([&](std::string_view bytes) {
      reader.feed(bytes, [&](relay::Letter&& letter) {
        expect_fit(letter.piece);
        all += letter.label() + *letter.piece;
      });
    });
    return all;
  });
}

void fuzz_rank_door(std::string_view input) {
  expect_same_however_cut(input, [](const auto& cut) {
    relay::DoorReader reader(3);
    std::string all;
    cut([&](std::string_view bytes) {
      reader.feed(bytes, [&](relay::Rank to, const relay::Piece& piece) {
        expect_fit(piece);
        expect(to < 3, "a piece is for a rank of the gang");
        all += std::to_string(to) + *piece;
      });
    });
    return all;
  });
}

void fuzz_http_responses(std::string_view input) {
  expect_same_however_cut(input, [](const auto& cut) {
    std::string body;
    std::string all;
    http::ResponseParser parser(
        {[&](const http::ResponseHead&, std::string_view bytes) { body += bytes; },
         [&](const http::ResponseHead& head) {
           all += std::to_string(head.status) + std::exchange(body, {});
         }});
    cut([&](std::string_view bytes) { parser.feed(bytes); });
    return all;
  });
}

}  // namespace

std::vector<Target> of_relays() {
  return {{"relay_path",
           fuzz_relay_path,
           3000,
           {{"/relay/", "12", "-", "0", "-", "4", "/", "3", "/0", "/18446744073709551615"}}},
          {"relay_standing",
           fuzz_standing,
           2000,
           {{"held=", "7", " delivered=", "5", " full=", "0", " attended=", "1", "\n"}}},
          {"relay_letters",
           fuzz_letters,
           3000,
           {{"0", " ", "7", " ", "2", "\n", "ab", "1 0 1\n", "c", "1 1 131072\n"}}},
          {"rank_door",
           fuzz_rank_door,
           3000,
           {{"\0\0\0\0"s, "\0\0\0\0"s, "\2\0\0\0"s, "\2\0\0\0"s, "ab", "\1\0\0\0"s, "\0\0\2\0"s}}},
          {"http_responses",
           fuzz_http_responses,
           3000,
           {{"HTTP/1.1 ", "200", " OK\r\n", "Cursor: 5\r\n", "Content-Length: 2\r\n", "\r\n", "ab",
             "HTTP/1.1 502 Bad\r\n", "Transfer-Encoding: chunked\r\n", "\r\n", "1", ";x",
             "\r\na\r\n", "0\r\n", "T: t\r\n", "\r\n"}}}};
}

}  // namespace p2hp::fuzz
