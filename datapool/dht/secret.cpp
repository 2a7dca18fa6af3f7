#include "datapool/dht/secret.hpp"

#include "datapool/dht/table.pb.h"
#include "fdtp/values/ids.hpp"

namespace p2hp::dht {

std::string_view Secret::code(char kind, std::string_view first, std::string_view second) {
  code_ = keys_.key_of(text_.assign(1, kind).append(first).append(second));
  return code_.bytes();
}

std::string_view Secret::seal_of(const Record& record) {
  return code('R', record.bare().substr(Record::seal_size)).substr(0, Record::seal_size);
}

Id Secret::id_of(std::string_view member) {
  return Id::read(code('I', member));
}

std::string Secret::card_seed() {
  return std::string(code('C', {}));
}

Account Secret::account_of(std::string_view user) {
  return Account{read_big_endian<8>(code('A', user))};
}

Id Secret::position_of(Account account, std::string_view key) {
  std::string prefix;
  append_big_endian<8>(prefix, number(account));
  return Id::read(code('K', prefix, key));
}

void Secret::seal(std::string& record) {
  seal_of(Record(record)).copy(record.data(), Record::seal_size);
}

bool Secret::has_sealed(const Record& record) {
  return is_same_secret(record.seal(), seal_of(record)) && record.is_intact();
}

std::string Secret::seal_of(const wire::TablePass& pass, std::string_view worker) {
  std::string terms;
  append_big_endian<8>(terms, pass.expires());
  terms.append(worker).append("\n");
  return std::string(code('P', terms, pass.user()).substr(0, Record::seal_size));
}

bool Secret::has_sealed(const wire::TablePass& pass, std::string_view worker) {
  return is_same_secret(pass.seal(), seal_of(pass, worker));
}

}  // namespace p2hp::dht
