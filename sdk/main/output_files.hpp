#pragma once

#include <p2hp/result.hpp>

#include "datapool/client/session.hpp"
#include "fdtp/schema/listing.hpp"

namespace p2hp {

struct OutputFiles::Source {
  std::shared_ptr<datapool::Session> session;
  JobId job;
  Files files;
};

}  // namespace p2hp
