#include "fdtp/slot/protocol.hpp"

#include <p2hp/error.hpp>

#include "fdtp/values/frames.hpp"

namespace p2hp::slot {
namespace {

constexpr std::size_t head_size = 9;
constexpr std::string_view kinds = "TOELYNFXRPACHIGSWUD";

}  // namespace

std::size_t frame_limit() {
  return head_size + part_bytes;
}

void append(std::string& bytes, const Frame& frame) {
  begin_frame(bytes, head_size + frame.value.size());
  bytes.push_back(static_cast<char>(frame.kind));
  append_big_endian<8>(bytes, frame.number);
  bytes.append(frame.value);
}

Frame parse(std::string_view body) {
  if (body.size() < head_size || kinds.find(body[0]) == std::string_view::npos) {
    throw Error(ErrorCode::protocol, "a malformed frame came over the slot's socket");
  }
  return {static_cast<Kind>(body[0]), read_big_endian<8>(body.substr(1)), body.substr(head_size)};
}

}  // namespace p2hp::slot
