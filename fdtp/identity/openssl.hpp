#pragma once

#include <openssl/err.h>
#include <openssl/x509.h>
#include <p2hp/error.hpp>

#include <memory>
#include <string>
#include <string_view>

/// OpenSSL in our terms: owners for its objects, its errors as ours, PEM and Ed25519.
namespace p2hp::openssl {

template <auto free>
struct Deleter {
  void operator()(auto* object) const { free(object); }
};

template <typename Object, auto free>
using Owned = std::unique_ptr<Object, Deleter<free>>;

using Certificate = Owned<X509, X509_free>;
using Key = Owned<EVP_PKEY, EVP_PKEY_free>;

/// The reason for this thread's last failure, which is then forgotten.
inline std::string take_reason() {
  const char* reason = ERR_reason_error_string(ERR_peek_last_error());
  ERR_clear_error();
  return reason == nullptr ? "unknown reason" : reason;
}

inline void require(bool succeeded, const std::string& what) {
  if (!succeeded) throw Error(ErrorCode::failed, what + ": " + take_reason());
}

inline const unsigned char* bytes_of(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

Certificate read_certificate(const std::string& pem);
Key read_key(const std::string& pem);
std::string to_pem(X509* certificate);
std::string to_pem(EVP_PKEY* key);

/// SHA-256 of the certificate's DER form.
std::string fingerprint(X509* certificate);

inline constexpr std::size_t public_key_size = 32;
inline constexpr std::size_t signature_size = 64;

std::string public_half(EVP_PKEY* key);
std::string sign(std::string_view text, EVP_PKEY* key);

/// False for a null key.
bool verify(std::string_view text, std::string_view signature, EVP_PKEY* key);

}  // namespace p2hp::openssl
