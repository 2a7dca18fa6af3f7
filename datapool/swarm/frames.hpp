#pragma once

#include <google/protobuf/stubs/logging.h>
#include <p2hp/error.hpp>

#include <string>

#include "datapool/swarm/pieces.hpp"
#include "datapool/swarm/swarm.pb.h"
#include "fdtp/transfer/data_channel.hpp"

/// What both ends of a get of pieces put into its frames, and take out.
namespace p2hp::swarm {

template <typename Message>
Message parse(const std::string& bytes) {
  const google::protobuf::LogSilencer quiet;  // or a peer could write to our standard error
  Message message;
  if (!message.ParseFromString(bytes))
    throw Error(ErrorCode::protocol, "a malformed frame came over the data channel");
  return message;
}

inline transfer::PieceSource::Extent extent_of(Piece piece, const Cutting& cutting, int file) {
  return {std::uint32_t(piece), file, cutting.offset_of(piece), cutting.size_of(piece)};
}

}  // namespace p2hp::swarm
