#pragma once

#include <p2hp/error.hpp>

#include <optional>
#include <vector>

#include "fdtp/posix/descriptor.hpp"
#include "sdk/mpi/communicator.hpp"
#include "sdk/mpi/engine.hpp"

namespace p2hp::mpi {

/// An engine's shell: moves its pieces through the rank's door, and only within these calls. They
/// throw once the door has closed.
class Messenger {
 public:
  Messenger(int rank, int ranks, Descriptor door);

  Engine& engine() { return engine_; }

  /// Writes what the door takes without waiting.
  void write();

  /// Also reads what has come, unless the condition holds already, and says whether it then does.
  template <typename Condition>
  bool check(Condition holds) {
    write();
    if (holds()) return true;
    look_again();
    return holds();
  }

  /// Sleeps between pieces. Goes on while another rank needs a notice, because the program may
  /// make no further call for hours.
  template <typename Condition>
  void wait_until(Condition holds) {
    write();
    while (!holds() || engine_.owes_notice()) {
      // The condition may have left a notice to write.
      if ((outgoing_ || !engine_.owes_notice()) && sleep()) read();
      write();
    }
  }

  /// These two throw rather than wait in vain. The second leaves the message for a receive.
  void wait_for(const Transfer& transfer, const Communicator& communicator);
  Transfer wait_for_message(Envelope from, const Communicator& communicator);

  /// For a wait, in which this rank starts nothing: whether the transfer can never be done, because
  /// those on whom it depends are in `MPI_Finalize`. If that is not known, asks to be told.
  bool is_in_vain(const Transfer& transfer, const Communicator& communicator);

  /// Until all that can be written has been.
  void flush() {
    wait_until([&] { return !outgoing_; });
  }

  /// Tells the worker that no other rank needs this one any more.
  void say_finalized();

 private:
  /// These two say whether they got anywhere: to the piece's end, or to any bytes.
  bool write_rest_of_piece();
  bool read();

  void look_again();
  /// Until the door can be read, which it says, or a piece that waits can be written.
  bool sleep();

  int rank_;
  int ranks_;
  Descriptor door_;
  Engine engine_;
  std::optional<Engine::Piece> outgoing_;
  std::size_t written_ = 0;  ///< Of that piece, with its header and label.
  std::vector<char> incoming_;
  std::size_t unread_begin_ = 0;
  std::size_t unread_end_ = 0;
};

/// What ends a wait for a transfer that `is_in_vain`.
Error waits_in_vain(const Transfer& transfer);

}  // namespace p2hp::mpi
