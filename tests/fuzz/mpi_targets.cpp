// What a rank's library reads from the other ranks.

#include "fdtp/values/frames.hpp"
#include "sdk/mpi/engine.hpp"
#include "tests/fuzz/catalogue.hpp"
#include "tests/fuzz/promises.hpp"

namespace p2hp::fuzz {
namespace {

using mpi::Label;

constexpr mpi::Bounds bounds{.piece = 4, .eager = 8, .window = 200};

/// The input is frames, each a piece from the other rank.
void fuzz_pieces(std::string_view input) {
  mpi::Engine engine(2, bounds);
  std::string buffer = "??????|";
  engine.receive({0, 1, 5}, {buffer.data(), buffer.size() - 1});
  const std::string sent(20, 's');
  for (int count = 0; count < 3; ++count) engine.send({0, 1, 0}, sent, false);

  std::size_t written = 0;
  FrameReader frames(1000);
  frames.feed(input);
  accepts([&] {
    for (std::size_t pieces = 1;; ++pieces) {
      while (const auto piece = engine.next_piece()) {
        written += piece->bytes.size();
        engine.on_written(*piece);
      }
      const std::optional<std::string_view> piece = frames.next();
      if (!piece) return;
      engine.on_piece(1, *piece);
      expect(engine.held_bytes() <= pieces * bounds.eager, "only a message's start waits");
    }
  });
  expect(buffer.back() == '|', "nothing is written beyond a receive's buffer");
  expect(written <= 3 * sent.size(), "no byte is sent twice");
}

std::string frame_of(const Label& label, std::string_view bytes = "") {
  std::string frame;
  begin_frame(frame, sizeof(label) + bytes.size());
  return frame.append(label.bytes()).append(bytes);
}

}  // namespace

std::vector<Target> of_mpi() {
  using enum Label::Kind;
  return {
      {"mpi_pieces",
       fuzz_pieces,
       20'000,
       {{frame_of({.awaits_match = 1, .tag = 5, .credit = 136, .size = 10}, "abcd"),
         frame_of({.kind = more}, "efgh"), frame_of({.kind = more}, "ij"),
         frame_of({.awaits_match = 1, .message = 1, .size = 3}),
         frame_of({.kind = prepay, .credit = 131, .message = 1}),
         frame_of({.kind = more, .message = 1}, "xyz")},
        {frame_of({.kind = matched}), frame_of({.kind = refund, .credit = 136}),
         frame_of({.kind = matched, .message = 2}), frame_of({.kind = matched, .message = 1})}}}};
}

}  // namespace p2hp::fuzz
