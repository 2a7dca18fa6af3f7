#pragma once

#include "datapool/server/ledger/books.hpp"

/// Only the digest of an invitation's secret is kept.
namespace p2hp::datapool::invitations {

/// What the owner calls it.
std::string id_of(const Digest& of_secret);

void invite(Books& books, const wire::Invite& request);

/// Takes one use, or throws with the reason why there is none.
record::Invitation use(Books& books, const std::string& secret);

struct Listed {
  std::string id;
  record::Invitation terms;
  std::vector<std::string> members;  ///< who joined with it, and their clones; without the revoked
};
std::vector<Listed> list(Books& books);

/// Its members stay.
void revoke(Books& books, const std::string& id);

/// Those that have long expired and that no member joined with.
void forget_old(Books& books);

}  // namespace p2hp::datapool::invitations
