#include "fdtp/identity/warrants.hpp"

#include <openssl/hmac.h>

#include <array>

#include "fdtp/identity/openssl.hpp"
#include "fdtp/schema/conversions.hpp"
#include "fdtp/values/digest.hpp"

namespace p2hp {
namespace {

constexpr std::size_t seal_size = 16;

/// A member's name holds no line break, so no two lists of parts give the same text.
std::string seal(std::string_view secret, std::string_view label, std::string_view worker,
                 std::string_view content = {}) {
  std::string text(label);
  text.append("\n").append(worker).append("\n").append(content);
  std::array<unsigned char, EVP_MAX_MD_SIZE> code{};
  if (HMAC(EVP_sha256(), secret.empty() ? "" : secret.data(), static_cast<int>(secret.size()),
           openssl::bytes_of(text), text.size(), code.data(), nullptr) == nullptr) {
    openssl::require(false, "cannot compute an HMAC");
  }
  return {code.begin(), code.begin() + seal_size};
}

std::string seal_of(const wire::Ranges& tasks, std::string_view secret, std::string_view worker) {
  return seal(secret, "warrant", worker, tasks.SerializeAsString());
}

}  // namespace

std::string make_ticket(std::string_view secret, std::string_view worker) {
  return seal(secret, "ticket", worker);
}

bool is_ticket_for(std::string_view ticket, std::string_view secret, std::string_view worker) {
  return is_same_secret(ticket, make_ticket(secret, worker));
}

std::string make_rank_key(std::string_view secret, std::uint64_t job, std::uint64_t attempt,
                          std::uint32_t ranks, std::uint32_t rank) {
  return seal(secret, "rank", std::to_string(rank),
              std::to_string(job) + "-" + std::to_string(attempt) + "-" + std::to_string(ranks));
}

wire::Warrant make_warrant(std::string_view secret, std::string_view worker,
                           const RangeSet& tasks) {
  wire::Warrant warrant;
  *warrant.mutable_tasks() = to_wire(tasks);
  warrant.set_seal(seal_of(warrant.tasks(), secret, worker));
  return warrant;
}

RangeSet warranted_tasks(const google::protobuf::RepeatedPtrField<wire::Warrant>& warrants,
                         std::string_view secret, std::string_view worker) {
  RangeSet tasks;
  for (const wire::Warrant& warrant : warrants) {
    if (is_same_secret(warrant.seal(), seal_of(warrant.tasks(), secret, worker))) {
      tasks.add(from_wire(warrant.tasks()));
    }
  }
  return tasks;
}

}  // namespace p2hp
