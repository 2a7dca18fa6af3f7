#pragma once

#include <string>
#include <string_view>

#include "fdtp/schema/members.pb.h"

namespace p2hp {

/// An invitation as one word that survives shells, chats and e-mail.
std::string encode_token(const wire::Token& token);

/// Ignores white space. Throws for anything else that `encode_token` did not write.
wire::Token decode_token(std::string_view text);

}  // namespace p2hp
