#include <catch2/catch.hpp>

#include <map>
#include <random>

#include "sdk/mpi/engine.hpp"
#include "tests/fixtures/process.hpp"

namespace p2hp::mpi {
namespace {

constexpr int any = Envelope::any;
constexpr Bounds tiny{.piece = 16, .eager = 40, .window = 1000};

/// Engines whose pieces move only when the test says so.
class Gang {
 public:
  explicit Gang(int ranks) {
    for (int rank = 0; rank < ranks; ++rank) engines_.emplace_back(ranks, tiny);
    writing_.resize(ranks);
  }

  Engine& operator[](int rank) { return engines_[rank]; }

  /// Takes a piece, or finishes writing the one that was taken.
  bool write(int rank) {
    std::optional<Engine::Piece>& piece = writing_[rank];
    if (!piece) return (piece = engines_[rank].next_piece()).has_value();
    lines_[{rank, piece->to}].push_back(std::string(piece->label.bytes()).append(piece->bytes));
    engines_[rank].on_written(*piece);
    piece.reset();
    return true;
  }

  /// The label of the piece that has arrived, if one has.
  std::optional<Label> deliver(int from, int to) {
    std::deque<std::string>& line = lines_[{from, to}];
    if (line.empty()) return std::nullopt;
    Label label;
    line.front().copy(reinterpret_cast<char*>(&label), sizeof(label));
    engines_[to].on_piece(from, line.front());
    line.pop_front();
    return label;
  }

  void settle() {
    for (bool moved = true; moved;) {
      moved = false;
      for (int from = 0; from < std::ssize(engines_); ++from) {
        while (write(from)) moved = true;
        for (int to = 0; to < std::ssize(engines_); ++to) {
          while (deliver(from, to)) moved = true;
        }
      }
    }
  }

 private:
  std::deque<Engine> engines_;
  std::vector<std::optional<Engine::Piece>> writing_;
  std::map<std::pair<int, int>, std::deque<std::string>> lines_;
};

/// Random calls and deliveries, beside a plain model of the standard's matching.
class Trial {
 public:
  explicit Trial(unsigned seed) : random_(seed), eagerness_(1 + below(6)) {}

  void step() {
    const int rank = below(ranks);
    const int choice = below(40);
    if (choice < 4) return send(rank);
    if (choice < 4 + eagerness_) return receive(rank, pattern());
    if (choice < 26) {
      gang_.write(rank);
    } else {
      deliver(below(ranks), rank);
    }
    check_promises();
  }

  void finish() {
    settle();
    for (int rank = 0; rank < ranks; ++rank) {
      while (!unexpected_[rank].empty()) receive(rank, unexpected_[rank].front()->envelope);
    }
    settle();
    check_promises();
    for (const Message& message : messages_) require(message.transfer->done, "every send ends");
    for (const Receive& receive : receives_) check(receive);
  }

 private:
  static constexpr int ranks = 3;

  struct Message {
    Envelope envelope;  ///< As its receiver sees it.
    std::string bytes;
    std::string buffer;  ///< Overwritten as soon as the send is done.
    bool synchronous = false;
    bool taken = false;
    std::shared_ptr<const Transfer> transfer{};
  };
  struct Receive {
    Envelope pattern;
    std::string buffer;  ///< Its last byte is not the receive's.
    std::shared_ptr<const Transfer> transfer{};
    const Message* message = nullptr;
  };

  static void require(bool holds, const char* promise) {
    if (!holds) FAIL(promise);
  }

  static bool fits(const Envelope& pattern, const Envelope& message) {
    if (pattern.peer != any && pattern.peer != message.peer) return false;
    if (pattern.tag != any && pattern.tag != message.tag) return false;
    return pattern.context == message.context;
  }

  int below(int bound) { return static_cast<int>(random_() % bound); }
  Envelope pattern() { return {random_() % 2, below(ranks + 1) - 1, below(3) - 1}; }

  void send(int from) {
    const Envelope to{random_() % 2, below(ranks), below(2)};
    const std::string bytes = test::random_bytes(below(3) == 0 ? 0 : below(100), random_());
    Message& message =
        messages_.emplace_back(Message{{to.context, from, to.tag}, bytes, bytes, below(5) == 0});
    message.transfer = gang_[from].send(to, message.buffer, message.synchronous);
    on_the_way_[from][to.peer].push_back(&message);
  }

  void receive(int rank, Envelope wanted) {
    std::list<Message*>& waiting = unexpected_[rank];
    const auto found = std::ranges::find_if(
        waiting, [&](const Message* message) { return fits(wanted, message->envelope); });
    const std::optional<Transfer> probed = gang_[rank].probe(wanted);
    require(probed.has_value() == (found != waiting.end()), "a probe sees what has come");
    require(!probed || probed->size == (*found)->bytes.size(), "a probe tells the size");

    Receive& made = receives_.emplace_back(Receive{wanted, std::string(1 + below(140), '?')});
    made.transfer = gang_[rank].receive(wanted, {made.buffer.data(), made.buffer.size() - 1});
    if (found == waiting.end()) return posted_[rank].push_back(&made);
    made.message = *found;
    (*found)->taken = true;
    waiting.erase(found);
  }

  bool deliver(int from, int to) {
    const std::optional<Label> label = gang_.deliver(from, to);
    if (!label || label->kind != Label::Kind::start) return label.has_value();
    Message* const message = on_the_way_[from][to].front();
    on_the_way_[from][to].pop_front();
    const auto found = std::ranges::find_if(
        posted_[to], [&](const Receive* made) { return fits(made->pattern, message->envelope); });
    if (found == posted_[to].end()) {
      unexpected_[to].push_back(message);
    } else {
      (*found)->message = message;
      message->taken = true;
      posted_[to].erase(found);
    }
    return true;
  }

  void settle() {
    for (int calm = 0, turn = 0; calm < ranks * ranks; ++turn) {
      const int from = turn % ranks;
      calm = gang_.write(from) || deliver(from, turn / ranks % ranks) ? 0 : calm + 1;
    }
  }

  void check_promises() {
    for (int rank = 0; rank < ranks; ++rank) {
      require(gang_[rank].held_bytes() <= ranks * tiny.window / 4, "what waits is bounded");
    }
    for (Message& message : messages_) {
      if (!message.transfer->done) continue;
      require(message.taken || !message.synchronous, "a synchronous send waits for its receive");
      std::ranges::fill(message.buffer, '!');
    }
  }

  static void check(const Receive& receive) {
    require(receive.transfer->done == (receive.message != nullptr), "what has matched ends");
    std::string expected(receive.buffer.size(), '?');
    if (const Message* message = receive.message) {
      message->bytes.copy(expected.data(), expected.size() - 1);
      require(receive.transfer->size == message->bytes.size(), "the whole size is told");
      require(receive.transfer->envelope.peer == message->envelope.peer &&
                  receive.transfer->envelope.tag == message->envelope.tag,
              "the sender and the tag are told");
    }
    require(receive.buffer == expected, "a buffer gets its message, and nothing beyond it");
  }

  std::mt19937 random_;
  int eagerness_;
  Gang gang_{ranks};
  std::list<Message> messages_;
  std::list<Receive> receives_;
  std::deque<Message*> on_the_way_[ranks][ranks];
  std::list<Message*> unexpected_[ranks];
  std::list<Receive*> posted_[ranks];
};

TEST_CASE("messages match by the standard's rules however their pieces are delayed") {
  const unsigned seed = GENERATE(range(0u, 100u));
  CAPTURE(seed);
  Trial trial(seed);
  for (int step = 0; step < 1500; ++step) trial.step();
  REQUIRE_NOTHROW(trial.finish());
}

TEST_CASE("a flood slows its sender, and its last message can still be received first") {
  Gang gang(2);
  const std::string bytes(tiny.eager, 'x');
  std::vector<std::shared_ptr<const Transfer>> sends;
  for (int tag = 0; tag < 100; ++tag) sends.push_back(gang[0].send({0, 1, tag}, bytes, false));
  gang.settle();
  const auto buffered = tiny.window / (tiny.eager + Bounds::overhead);
  CHECK(gang[1].held_bytes() == buffered * tiny.eager);
  CHECK(sends[buffered - 1]->done);
  CHECK_FALSE(sends[buffered]->done);

  std::string buffer(tiny.eager, '?');
  const auto last = gang[1].receive({0, 0, 99}, buffer);
  gang.settle();
  CHECK((last->done && sends.back()->done && buffer == bytes));

  SECTION("a send that found no room is buffered once there is some") {
    gang[1].receive({0, 0, 0}, buffer);
    gang[1].receive({0, 0, 1}, buffer);
    gang.settle();
    CHECK(sends[buffered + 1]->done);
    CHECK_FALSE(sends[buffered + 2]->done);
  }
}

TEST_CASE("only the start of a long message travels before its receive") {
  Gang gang(2);
  const std::string bytes = test::random_bytes(500, 1);
  const auto send = gang[0].send({0, 1, 7}, bytes, false);
  gang.settle();
  CHECK(gang[1].held_bytes() == tiny.eager);
  CHECK_FALSE(send->done);

  std::string buffer(bytes.size(), '?');
  gang[1].receive({0, any, any}, buffer);
  CHECK(gang[1].owes_notice());
  gang.settle();
  CHECK((send->done && buffer == bytes));
  CHECK_FALSE(gang[1].owes_notice());
}

TEST_CASE("a rank that has finished turns down the sends that would wait for it") {
  Gang gang(2);
  std::string buffer(1, '?');
  gang[1].receive({0, 0, 1}, buffer);
  const auto early = gang[0].send({0, 1, 0}, "x", true);
  gang.settle();
  CHECK_FALSE(early->unwanted);

  gang[1].finish();
  const std::string bytes(tiny.eager + 1, 'x');
  const auto late = gang[0].send({0, 1, 0}, bytes, false);
  const auto buffered = gang[0].send({0, 1, 0}, "x", false);
  const auto awaited = gang[0].send({0, 1, 1}, "x", true);
  gang.settle();
  CHECK((early->unwanted && late->unwanted));
  CHECK((buffered->done && !buffered->unwanted));
  CHECK((awaited->done && !awaited->unwanted));
}

TEST_CASE("pieces that no engine sends are refused") {
  Engine engine(2, tiny);
  const auto refused = Catch::Contains("sent something that is no MPI message");
  CHECK_THROWS_WITH(engine.on_piece(1, "hello"), refused);
  CHECK_THROWS_WITH(engine.on_piece(2, Label{}, ""), refused);
  CHECK_THROWS_WITH(engine.on_piece(1, {.kind = Label::Kind::more}, "x"), refused);
  CHECK_THROWS_WITH(engine.on_piece(1, {.kind = Label::Kind::matched}, ""), refused);
  CHECK_THROWS_WITH(engine.on_piece(1, {.kind = Label::Kind::unwanted}, ""), refused);
  CHECK_THROWS_WITH(engine.on_piece(1, {.kind = Label::Kind::refund, .credit = 1}, ""), refused);
  CHECK_THROWS_WITH(engine.on_piece(1, {.credit = 200, .size = 1}, "too long"), refused);
}

}  // namespace
}  // namespace p2hp::mpi
