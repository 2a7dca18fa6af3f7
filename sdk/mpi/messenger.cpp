#include "sdk/mpi/messenger.hpp"

#include <poll.h>
#include <sched.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

#include "fdtp/slot/finalized.hpp"
#include "fdtp/slot/rank_door.hpp"

namespace p2hp::mpi {
namespace {

using rank_door::Header;

constexpr std::size_t longest_frame = sizeof(Header) + rank_door::longest_piece;
constexpr const char* door_closed = "the way to the other ranks has closed";

std::string_view bytes_of(const Header& header) {
  return {reinterpret_cast<const char*>(&header), sizeof(header)};
}

}  // namespace

Messenger::Messenger(int rank, int ranks, Descriptor door)
    : rank_(rank), ranks_(ranks), door_(std::move(door)), engine_(ranks, Bounds::for_gang(ranks)) {
  if (ranks_ == 1) return;
  incoming_.resize(3 * longest_frame);
  write_all(door_.get(), bytes_of({.rank = static_cast<std::uint32_t>(rank_)}));  // opens it
}

void Messenger::say_finalized() {
  if (ranks_ == 1) return;
  flush();
  const Header header{.rank = rank_door::finalized};
  // It waits for no room: if there is none, a later failure only counts as an earlier one would.
  ::send(door_.get(), &header, sizeof(header), MSG_DONTWAIT | MSG_NOSIGNAL);
}

void Messenger::wait_for(const Transfer& transfer, const Communicator& communicator) {
  wait_until([&] {
    if (is_in_vain(transfer, communicator)) throw waits_in_vain(transfer);
    return transfer.done;
  });
}

Transfer Messenger::wait_for_message(Envelope from, const Communicator& communicator) {
  const Transfer receive{.envelope = from, .awaits_message = true};
  std::optional<Transfer> message;
  wait_until([&] {
    message = engine_.probe(from);
    if (!message && is_in_vain(receive, communicator)) throw waits_in_vain(receive);
    return message.has_value();
  });
  return *message;
}

bool Messenger::is_in_vain(const Transfer& transfer, const Communicator& communicator) {
  // The barrier of `MPI_Finalize` is between ranks that have finished.
  if (transfer.done || engine_.has_finished()) return false;
  if (!transfer.awaits_message) return transfer.unwanted;
  if (transfer.envelope.peer != Envelope::any) return engine_.has_finished(transfer.envelope.peer);
  // An unstarted send may be to this rank itself. The others are asked one at a time.
  return communicator.size() > 1 && !engine_.has_unstarted_send() &&
         std::ranges::all_of(communicator.group,
                             [&](int rank) { return rank == rank_ || engine_.has_finished(rank); });
}

Error waits_in_vain(const Transfer& transfer) {
  const int peer = transfer.envelope.peer;
  const std::string who = peer == Envelope::any ? "every other rank of the communicator"
                                                : "rank " + std::to_string(peer);
  return {ErrorCode::failed,
          "this would wait for ever, since " + who + " is in MPI_Finalize and " +
              (transfer.unwanted ? "will not receive the message" : "has sent no such message")};
}

void Messenger::write() {
  while (outgoing_ || (outgoing_ = engine_.next_piece())) {
    if (outgoing_->to == rank_) {
      engine_.on_piece(rank_, outgoing_->label, outgoing_->bytes);
    } else if (!write_rest_of_piece()) {
      return;
    }
    engine_.on_written(*outgoing_);
    outgoing_.reset();
    written_ = 0;
  }
}

bool Messenger::write_rest_of_piece() {
  const Header header{static_cast<std::uint32_t>(outgoing_->to),
                      static_cast<std::uint32_t>(sizeof(Label) + outgoing_->bytes.size())};
  std::array<iovec, 3> parts{};
  msghdr message{.msg_iov = parts.data()};
  std::size_t skipped = written_;
  for (std::string_view part : {bytes_of(header), outgoing_->label.bytes(), outgoing_->bytes}) {
    const std::size_t old = std::min(skipped, part.size());
    skipped -= old;
    part.remove_prefix(old);
    parts[message.msg_iovlen++] = {const_cast<char*>(part.data()), part.size()};
  }
  const ssize_t size = ::sendmsg(door_.get(), &message, MSG_DONTWAIT | MSG_NOSIGNAL);
  if (size < 0 && errno == EAGAIN) return false;
  if (size < 0) throw os_error(errno == EFAULT ? "cannot read a send's buffer" : door_closed);
  written_ += size;
  return written_ == sizeof(header) + header.size;
}

bool Messenger::read() {
  if (unread_begin_ == unread_end_ || incoming_.size() - unread_begin_ < longest_frame) {
    unread_end_ -= unread_begin_;
    std::memmove(incoming_.data(), incoming_.data() + unread_begin_, unread_end_);
    unread_begin_ = 0;
  }
  const ssize_t size =
      ::recv(door_.get(), &incoming_[unread_end_], incoming_.size() - unread_end_, MSG_DONTWAIT);
  if (size < 0 && errno == EAGAIN) return false;
  if (checked(size, door_closed) == 0) throw Error(ErrorCode::unavailable, door_closed);
  unread_end_ += size;

  while (unread_end_ - unread_begin_ >= sizeof(Header)) {
    Header header;
    std::memcpy(&header, &incoming_[unread_begin_], sizeof(header));
    if (header.size > rank_door::longest_piece) {
      throw Error(ErrorCode::protocol, "the worker is of another version; rebuild the program");
    }
    const std::size_t begin = unread_begin_ + sizeof(header);
    if (unread_end_ - begin < header.size) break;
    unread_begin_ = begin + header.size;
    engine_.on_piece(static_cast<int>(header.rank), {incoming_.data() + begin, header.size});
  }
  return true;
}

void Messenger::look_again() {
  // A program that polls must not keep the processor from the worker that brings its messages.
  if (ranks_ > 1 && !read()) ::sched_yield();
  write();
}

bool Messenger::sleep() {
  if (ranks_ == 1) {
    throw Error(ErrorCode::failed,
                "this would wait for ever, since there is no other rank; start more with "
                "p2hp-mpiexec -n");
  }
  pollfd door{door_.get(), static_cast<short>(outgoing_ ? POLLIN | POLLOUT : POLLIN)};
  checked(TEMP_FAILURE_RETRY(::poll(&door, 1, -1)), "cannot wait for the other ranks");
  return (door.revents & ~POLLOUT) != 0;
}

}  // namespace p2hp::mpi
