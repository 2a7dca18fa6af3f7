#include "fdtp/identity/statements.hpp"

#include "fdtp/identity/openssl.hpp"

namespace p2hp {

std::string sign_statement(std::string_view text, const std::string& key) {
  return openssl::sign(text, openssl::read_key(key).get());
}

bool is_signed(std::string_view text, std::string_view signature, const std::string& certificate) {
  return is_signed(text, signature, openssl::read_certificate(certificate).get());
}

bool is_signed(std::string_view text, std::string_view signature, X509* certificate) {
  return openssl::verify(text, signature, X509_get0_pubkey(certificate));
}

}  // namespace p2hp
