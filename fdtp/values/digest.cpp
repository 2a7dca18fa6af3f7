#include "fdtp/values/digest.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <sys/random.h>

#include <algorithm>
#include <cstring>

namespace p2hp {
namespace {

const EVP_MD* sha256() {
  // Fetched once: the lookup costs more than hashing a small file.
  static const EVP_MD* const algorithm = EVP_MD_fetch(nullptr, "SHA256", nullptr);
  return algorithm;
}

void require(int succeeded) {
  if (succeeded != 1) throw Error(ErrorCode::failed, "OpenSSL cannot compute SHA-256");
}

}  // namespace

Digest Digest::from_bytes(std::string_view bytes) {
  if (bytes.size() != size) throw Error(ErrorCode::protocol, "a digest must have 32 bytes");
  Digest digest;
  std::ranges::copy(bytes, digest.bytes_.begin());
  return digest;
}

Digest Digest::of(std::string_view content) {
  Hasher hasher;
  hasher.add(content);
  return hasher.finish();
}

std::string Digest::hex() const {
  return to_hex(bytes());
}

Hasher::Hasher() : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  require(EVP_DigestInit_ex(context_.get(), sha256(), nullptr));
}

void Hasher::add(std::string_view bytes) {
  require(EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()));
}

Digest Hasher::finish() {
  std::array<unsigned char, Digest::size> bytes{};
  require(EVP_DigestFinal_ex(context_.get(), bytes.data(), nullptr));
  require(EVP_DigestInit_ex(context_.get(), sha256(), nullptr));
  return Digest::from_bytes({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

Blob Blob::of_file(const fs::path& path) {
  const Descriptor file = open_file(path, O_RDONLY);
  Hasher hasher;
  std::uint64_t total = 0;
  std::array<char, 131072> buffer;
  while (const std::size_t size = read_some(file.get(), buffer)) {
    hasher.add({buffer.data(), size});
    total += size;
  }
  return {hasher.finish(), total};
}

std::string to_hex(std::string_view bytes) {
  const auto* first = reinterpret_cast<const unsigned char*>(bytes.data());
  return fmt::format("{:02x}", fmt::join(first, first + bytes.size(), ""));
}

std::string random_secret(std::size_t size) {
  std::string secret(size, '\0');
  checked(::getentropy(secret.data(), size), "cannot get random bytes");
  return secret;
}

bool is_same_secret(std::string_view shown, std::string_view right) {
  return shown.size() == right.size() &&
         CRYPTO_memcmp(shown.data(), right.data(), right.size()) == 0;
}

std::uint64_t random_seed() {
  std::uint64_t seed = 0;
  std::memcpy(&seed, random_secret(sizeof seed).data(), sizeof seed);
  return seed;
}

}  // namespace p2hp
