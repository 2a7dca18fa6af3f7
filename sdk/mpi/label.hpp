#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

namespace p2hp::mpi {

/// What starts each piece that one rank's library sends to another's. Bytes of the message follow
/// it. All ranks run one program, so they have one byte order.
struct Label {
  enum class Kind : std::uint16_t {
    // About the sender's message
    start = 1,  ///< Its envelope and size, and its first bytes if it is prepaid.
    more,       ///< Its next bytes.
    prepay,     ///< It started without credit, and now has some.
    // About the receiver's messages
    matched,  ///< A receive has taken it, so all of it may come.
    refund,   ///< Credit comes back, because prepaid messages were received.
    // About the end
    waiting,   ///< The sender waits for a message, and wants to hear if none can come.
    finished,  ///< The answer: the sender is in `MPI_Finalize`, and has started its last message.
    unwanted,  ///< The sender is in `MPI_Finalize` with no receive for the receiver's message.
  };

  Kind kind = Kind::start;
  std::uint16_t awaits_match = 0;  ///< Whether the sender must be told by `matched`.
  std::int32_t tag = 0;
  std::uint32_t credit = 0;   ///< What is prepaid or refunded.
  std::uint32_t message = 0;  ///< The sender's number for it.
  std::uint64_t context = 0;
  std::uint64_t size = 0;  ///< Of the whole message.

  std::string_view bytes() const { return {reinterpret_cast<const char*>(this), sizeof(*this)}; }
};
static_assert(std::has_unique_object_representations_v<Label>);

}  // namespace p2hp::mpi
