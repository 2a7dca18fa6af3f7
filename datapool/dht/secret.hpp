#pragma once

#include "datapool/dht/record.hpp"
#include "fdtp/identity/name_keys.hpp"

namespace p2hp::wire {
class TablePass;
}

namespace p2hp::dht {

/// All that is made of the table's secret, which only the Datapool and dispatchers know. Each is an
/// HMAC-SHA-256 of a letter for its kind and its parts. For one thread at a time.
class Secret {
 public:
  explicit Secret(std::string_view bytes) : keys_(bytes) {}

  /// No member can foresee its id, and so none can choose it.
  Id id_of(std::string_view member);

  /// The private key that signs cards.
  std::string card_seed();

  Account account_of(std::string_view user);

  /// A holder sees only this, from which no gateway would take it back to the key.
  Id position_of(Account account, std::string_view key);

  void seal(std::string& record);
  bool has_sealed(const Record& record);

  std::string seal_of(const wire::TablePass& pass, std::string_view worker);
  bool has_sealed(const wire::TablePass& pass, std::string_view worker);

 private:
  /// Each is valid until the next call.
  std::string_view code(char kind, std::string_view first, std::string_view second = {});
  std::string_view seal_of(const Record& record);

  NameKeys keys_;
  std::string text_;
  Digest code_;
};

}  // namespace p2hp::dht
