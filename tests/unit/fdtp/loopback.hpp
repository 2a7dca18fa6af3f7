#pragma once

#include <string>

#include "fdtp/tls/context.hpp"

namespace p2hp::test {

/// Both ends of one data channel's connection, after their handshake.
struct Streams {
  TlsStream client;
  TlsStream server;
};

/// Connects a worker to a Datapool of the same pool, over mutual TLS on 127.0.0.1.
Streams connect_over_loopback();

/// The body with its length in front.
std::string framed(const std::string& body);

/// Blocks until a frame that is no heartbeat has come, and throws if the connection ends first.
std::string read_frame(TlsStream& stream);

}  // namespace p2hp::test
