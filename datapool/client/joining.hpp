#pragma once

#include <string>

#include "fdtp/schema/members.pb.h"

namespace p2hp::datapool {

struct Admission {
  wire::Joined joined;
  std::string authority;  ///< The pool's, in PEM, checked against the token's fingerprint.
};

/// Blocks. Trades an invitation for a certificate of the private key, which stays here.
Admission join_pool(const wire::Token& token, const std::string& name, const std::string& key);

}  // namespace p2hp::datapool
