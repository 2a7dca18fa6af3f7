#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <array>

#include "fdtp/posix/descriptor.hpp"

namespace p2hp::worker {

struct Pipe {
  Pipe() {
    std::array<int, 2> ends{};
    checked(::pipe2(ends.data(), O_CLOEXEC), "cannot create a pipe");
    reader = Descriptor(ends[0]);
    writer = Descriptor(ends[1]);
  }

  Descriptor reader;
  Descriptor writer;
};

}  // namespace p2hp::worker
