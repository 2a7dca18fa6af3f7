#pragma once

#include <deque>
#include <list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "sdk/mpi/label.hpp"

namespace p2hp::mpi {

/// What a receive names, in which the peer and the tag may be `any`, and what a message bears.
struct Envelope {
  static constexpr int any = -1;

  std::uint64_t context = 0;
  int peer = 0;  ///< A rank of the whole gang.
  int tag = 0;
};

/// How a send or a receive stands. Its buffer is in use until it is done.
struct Transfer {
  bool done = false;
  Envelope envelope{};          ///< Of a receive: the message's, once one has matched.
  std::uint64_t size = 0;       ///< Of the whole message, even if a receive has less room.
  bool awaits_message = false;  ///< Of a receive: none has matched yet.
  bool unwanted = false;  ///< Of a send that needs a receive: its peer has finished without one.
};

/// All ranks of a gang must have the same.
struct Bounds {
  std::size_t piece = 0;   ///< The most bytes of a message that follow one label.
  std::size_t eager = 0;   ///< So many bytes of a message may travel before a receive takes it.
  std::size_t window = 0;  ///< A sender's credit with each receiver, for such bytes.

  /// What a message that waits is charged beyond its bytes.
  static constexpr std::size_t overhead = 128;

  static Bounds for_gang(int ranks);
};

/// One rank's matching of sends with receives, by MPI's rules. Does no I/O: pieces go in and out,
/// and must pass between two ranks whole, once and in order.
///
/// A message's envelope leaves at once, so matching never waits for a buffer. Its first bytes go
/// along if the sender has credit, which spares a round trip, and the rest once it has matched. So
/// a rank can always take what arrives, and yet holds at most a window of bytes for each sender.
class Engine {
  struct Send;

 public:
  struct Piece {
    int to = 0;
    Label label{};
    std::string_view bytes{};  ///< In the send's own buffer.
    std::shared_ptr<Send> send{};
  };

  Engine(int ranks, Bounds bounds);

  /// A synchronous one is not done before a receive has taken it.
  std::shared_ptr<const Transfer> send(Envelope to, std::string_view bytes, bool synchronous);

  /// What does not fit is dropped.
  std::shared_ptr<const Transfer> receive(Envelope from, std::span<char> buffer);

  /// The message that such a receive would take now.
  std::optional<Transfer> probe(Envelope from) const;

  /// Whether that rank is known to have started its last message. If not, asks it to say when.
  bool has_finished(int rank);
  /// The same of this rank.
  bool has_finished() const { return has_finished_; }

  /// Whether a send's first piece has yet to be given out.
  bool has_unstarted_send() const { return !starting_.empty(); }

  /// Only the sends and receives of a last barrier will follow. Every send's first piece must have
  /// been written.
  void finish();

  /// A label and its bytes. Throws if no engine would have sent them.
  void on_piece(int from, std::string_view piece);
  void on_piece(int from, const Label& label, std::string_view bytes);

  /// Each must be passed to `on_written` before the next is asked for.
  std::optional<Piece> next_piece();
  void on_written(const Piece& piece);

  /// Whether another rank may be waiting for a piece that belongs to no send of this one.
  bool owes_notice() const { return unwritten_notices_ > 0; }

  /// Of messages that no receive has taken.
  std::size_t held_bytes() const;

 private:
  struct Send : Transfer {
    std::string_view bytes;
    std::uint32_t number = 0;
    bool synchronous = false;
    bool prepaid = false;
    bool matched = false;
    bool queued = true;  ///< In `starting_` or `streaming_`, or being written.
    std::size_t written = 0;
  };
  struct Receive : Transfer {
    std::span<char> buffer;
  };
  struct Arrival {
    Envelope envelope;
    Label start;
    std::uint64_t arrived = 0;
    std::string held{};                  ///< Until it has matched.
    std::shared_ptr<Receive> receive{};  ///< From then on.
  };
  struct Peer {
    std::size_t credit = 0;
    std::size_t owed = 0;
    std::uint32_t sends = 0;
    bool was_asked = false;
    bool has_asked = false;
    bool has_finished = false;
    std::list<std::shared_ptr<Send>> unpaid{};
    std::unordered_map<std::uint32_t, std::shared_ptr<Send>> awaiting_match{};
    /// Those that have not matched, or not all arrived.
    std::unordered_map<std::uint32_t, Arrival> arrivals{};
  };

  std::uint32_t price(const Send& send) const;
  std::size_t allowance(const Send& send) const;
  bool needs_match(const Send& send) const;
  bool try_to_prepay(Send& send);
  Label start_label(const std::shared_ptr<Send>& send);
  void advance(const std::shared_ptr<Send>& send);
  void on_matched(int from, std::uint32_t message);
  void on_unwanted(int from, std::uint32_t message);
  void on_refund(int from, std::size_t credit);

  void on_start(int from, const Label& label, std::string_view bytes);
  void on_prepay(int from, const Label& label);
  void match(Arrival& arrival, std::shared_ptr<Receive> receive);
  void take(Arrival& arrival, std::string_view bytes);
  void turn_down(const Arrival& arrival);
  void refund(int to, std::size_t credit);
  void notify(int to, const Label& label);

  Bounds bounds_;
  std::vector<Peer> peers_;
  bool has_finished_ = false;
  std::deque<Piece> notices_;
  std::size_t unwritten_notices_ = 0;
  std::deque<std::shared_ptr<Send>> starting_;
  std::deque<std::shared_ptr<Send>> streaming_;
  std::deque<std::shared_ptr<Receive>> posted_;
  std::deque<Arrival*> unexpected_;
};

}  // namespace p2hp::mpi
