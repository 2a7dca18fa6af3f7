#include "datapool/dht/card.hpp"

#include "datapool/dht/overlay.pb.h"
#include "fdtp/identity/openssl.hpp"

namespace p2hp::dht {
namespace {

using openssl::bytes_of;
using openssl::signature_size;

constexpr std::size_t issue_offset = signature_size + Id::size;
constexpr std::size_t header_size = issue_offset + 8;

openssl::Key private_key(std::string_view seed) {
  openssl::Key key(
      EVP_PKEY_new_raw_private_key(EVP_PKEY_ED25519, nullptr, bytes_of(seed), seed.size()));
  openssl::require(key != nullptr, "cannot make the table's key");
  return key;
}

bool is_signed(std::string_view bytes, std::string_view public_key) {
  const openssl::Key key(EVP_PKEY_new_raw_public_key(EVP_PKEY_ED25519, nullptr,
                                                     bytes_of(public_key), public_key.size()));
  return openssl::verify(bytes.substr(signature_size), bytes.substr(0, signature_size), key.get());
}

}  // namespace

std::string sign_card(const Card& card, std::string_view seed) {
  overlay::Whereabouts whereabouts;
  whereabouts.mutable_member()->set_role(card.member.role);
  whereabouts.mutable_member()->set_name(card.member.name);
  whereabouts.mutable_addresses()->Add(card.addresses.begin(), card.addresses.end());
  std::string text = card.id.bytes();
  append_big_endian<8>(text, card.issued);
  text += whereabouts.SerializeAsString();
  return openssl::sign(text, private_key(seed).get()) + text;
}

std::string public_key_for_cards(std::string_view seed) {
  return openssl::public_half(private_key(seed).get());
}

SharedCard read_card(std::string_view bytes, std::string_view public_key) {
  if (bytes.size() < header_size || !is_signed(bytes, public_key)) return nullptr;
  overlay::Whereabouts whereabouts;
  if (!whereabouts.ParseFromString(std::string(bytes.substr(header_size)))) return nullptr;
  return std::make_shared<Card>(Card{id_on_card(bytes),
                                     issue_of_card(bytes),
                                     {whereabouts.member().role(), whereabouts.member().name()},
                                     addresses_in(whereabouts),
                                     std::string(bytes)});
}

Id id_on_card(std::string_view bytes) {
  return bytes.size() < header_size ? Id() : Id::read(bytes.substr(signature_size));
}

std::int64_t issue_of_card(std::string_view bytes) {
  if (bytes.size() < header_size) return 0;
  return static_cast<std::int64_t>(read_big_endian<8>(bytes.substr(issue_offset)));
}

}  // namespace p2hp::dht
