#include "fdtp/identity/openssl.hpp"

#include <openssl/pem.h>

#include "fdtp/values/digest.hpp"

namespace p2hp::openssl {
namespace {

using Buffer = Owned<BIO, BIO_free>;
using Signing = Owned<EVP_MD_CTX, EVP_MD_CTX_free>;

unsigned char* writable(std::string& bytes) {
  return reinterpret_cast<unsigned char*>(bytes.data());
}

Buffer buffer_over(const std::string& text) {
  return Buffer(BIO_new_mem_buf(text.data(), static_cast<int>(text.size())));
}

/// Or OpenSSL would ask the terminal, for text that claims to be encrypted.
int no_password(char*, int, int, void*) {
  return -1;
}

std::string written_by(auto write) {
  const Buffer buffer(BIO_new(BIO_s_mem()));
  require(write(buffer.get()) == 1, "cannot write PEM");
  char* text = nullptr;
  const long size = BIO_get_mem_data(buffer.get(), &text);
  return {text, static_cast<std::size_t>(size)};
}

}  // namespace

Certificate read_certificate(const std::string& pem) {
  Certificate certificate(PEM_read_bio_X509(buffer_over(pem).get(), nullptr, no_password, nullptr));
  require(certificate != nullptr, "cannot read a certificate");
  return certificate;
}

Key read_key(const std::string& pem) {
  Key key(PEM_read_bio_PrivateKey(buffer_over(pem).get(), nullptr, no_password, nullptr));
  require(key != nullptr, "cannot read a private key");
  return key;
}

std::string to_pem(X509* certificate) {
  return written_by([&](BIO* buffer) { return PEM_write_bio_X509(buffer, certificate); });
}

std::string to_pem(EVP_PKEY* key) {
  return written_by([&](BIO* buffer) {
    return PEM_write_bio_PrivateKey(buffer, key, nullptr, nullptr, 0, nullptr, nullptr);
  });
}

std::string fingerprint(X509* certificate) {
  std::string digest(Digest::size, '\0');
  require(X509_digest(certificate, EVP_sha256(), writable(digest), nullptr) == 1,
          "cannot take a certificate's fingerprint");
  return digest;
}

std::string public_half(EVP_PKEY* key) {
  std::string bytes(public_key_size, '\0');
  std::size_t size = bytes.size();
  require(EVP_PKEY_get_raw_public_key(key, writable(bytes), &size) == 1,
          "cannot read a public key");
  return bytes;
}

std::string sign(std::string_view text, EVP_PKEY* key) {
  const Signing signing(EVP_MD_CTX_new());
  std::string signature(signature_size, '\0');
  std::size_t size = signature.size();
  require(EVP_DigestSignInit(signing.get(), nullptr, nullptr, nullptr, key) == 1 &&
              EVP_DigestSign(signing.get(), writable(signature), &size, bytes_of(text),
                             text.size()) == 1,
          "cannot sign");
  return signature;
}

bool verify(std::string_view text, std::string_view signature, EVP_PKEY* key) {
  const Signing checking(EVP_MD_CTX_new());
  const bool holds = key != nullptr &&
                     EVP_DigestVerifyInit(checking.get(), nullptr, nullptr, nullptr, key) == 1 &&
                     EVP_DigestVerify(checking.get(), bytes_of(signature), signature.size(),
                                      bytes_of(text), text.size()) == 1;
  ERR_clear_error();
  return holds;
}

}  // namespace p2hp::openssl
