#include "fdtp/identity/certificates.hpp"

#include <fmt/format.h>
#include <openssl/x509v3.h>

#include <algorithm>
#include <array>
#include <ctime>

#include "fdtp/identity/https.hpp"
#include "fdtp/identity/openssl.hpp"
#include "fdtp/identity/validity.hpp"
#include "fdtp/schema/conversions.hpp"
#include "fdtp/values/limits.hpp"
#include "fdtp/values/text.hpp"

namespace p2hp {
namespace {

using openssl::bytes_of;
using openssl::public_key_size;
using openssl::require;

constexpr Date end_of_9999{253'402'300'799s};

bool set_date(ASN1_TIME* field, Date date) {
  return ASN1_TIME_set(field, date.time_since_epoch().count()) != nullptr;
}

bool extend(X509* certificate, X509* issuer, int kind, const std::string& value) {
  X509V3_CTX context{};
  X509V3_set_ctx(&context, issuer, certificate, nullptr, nullptr, 0);
  const openssl::Owned<X509_EXTENSION, X509_EXTENSION_free> extension(
      X509V3_EXT_conf_nid(nullptr, &context, kind, value.c_str()));
  return extension && X509_add_ext(certificate, extension.get(), -1) == 1;
}

/// As a subjectAltName lists it; empty for what no client could use as a name.
std::string alternative_name(const std::string& host) {
  const openssl::Owned<ASN1_OCTET_STRING, ASN1_OCTET_STRING_free> address(
      a2i_IPADDRESS(host.c_str()));
  if (address) return "IP:" + host;
  const bool is_plain = std::ranges::all_of(host, [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '.' || letter == '-' || letter == '_';
  });
  return is_plain && !host.empty() ? "DNS:" + host : "";
}

/// Lacks its issuer and signature.
openssl::Certificate draft(const std::string& unit, const std::string& name, EVP_PKEY* key,
                           const char* constraints, Date from, Date until) {
  openssl::Certificate certificate(X509_new());
  X509* const x509 = certificate.get();
  X509_NAME* const subject = X509_get_subject_name(x509);
  require(X509_set_version(x509, X509_VERSION_3) == 1 &&
              ASN1_INTEGER_set_uint64(X509_get_serialNumber(x509), random_seed()) == 1 &&
              set_date(X509_getm_notBefore(x509), from) &&
              set_date(X509_getm_notAfter(x509), until) &&
              X509_NAME_add_entry_by_txt(subject, "OU", MBSTRING_ASC, bytes_of(unit), -1, -1, 0) &&
              X509_NAME_add_entry_by_txt(subject, "CN", MBSTRING_ASC, bytes_of(name), -1, -1, 0) &&
              extend(x509, nullptr, NID_basic_constraints, constraints) &&
              X509_set_pubkey(x509, key) == 1,
          "cannot make a certificate");
  return certificate;
}

std::string sign(X509* certificate, X509* issuer, EVP_PKEY* issuer_key) {
  require(X509_set_issuer_name(certificate, X509_get_subject_name(issuer)) == 1 &&
              X509_sign(certificate, issuer_key, nullptr) > 0,
          "cannot sign a certificate");
  return openssl::to_pem(certificate);
}

std::string subject_field(X509* certificate, int field) {
  std::array<char, 256> text{};
  X509_NAME_get_text_by_NID(X509_get_subject_name(certificate), field, text.data(), text.size());
  return text.data();
}

}  // namespace

std::string make_key() {
  const openssl::Key key(EVP_PKEY_Q_keygen(nullptr, nullptr, "ED25519"));
  require(key != nullptr, "cannot make a key");
  return openssl::to_pem(key.get());
}

std::string public_key_of(const std::string& key) {
  return openssl::public_half(openssl::read_key(key).get());
}

Identity make_authority() {
  std::string key_pem = make_key();
  const openssl::Key key = openssl::read_key(key_pem);
  const openssl::Certificate certificate =
      draft("authority", "P2HP " + to_hex(random_secret(8)), key.get(), "critical,CA:TRUE", Date(),
            end_of_9999);
  // Strict HTTPS clients demand these.
  require(extend(certificate.get(), nullptr, NID_key_usage, "critical,keyCertSign") &&
              extend(certificate.get(), nullptr, NID_subject_key_identifier, "hash"),
          "cannot make a certificate");
  return {sign(certificate.get(), certificate.get(), key.get()), std::move(key_pem)};
}

std::string issue_certificate(const Identity& authority, const Peer& member,
                              std::string_view public_key) {
  const Date now = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
  return issue_certificate_at(now, authority, member, public_key);
}

std::string issue_certificate_at(Date date, const Identity& authority, const Peer& member,
                                 std::string_view public_key, std::chrono::days lifetime) {
  if (public_key.size() != public_key_size) {
    throw Error(ErrorCode::invalid, "an Ed25519 public key must have 32 bytes");
  }
  const openssl::Key key(EVP_PKEY_new_raw_public_key(EVP_PKEY_ED25519, nullptr,
                                                     bytes_of(public_key), public_key.size()));
  const openssl::Certificate certificate = draft(role_name(member.role), member.name, key.get(),
                                                 "critical,CA:FALSE", date, date + lifetime);
  return sign(certificate.get(), openssl::read_certificate(authority.certificate).get(),
              openssl::read_key(authority.key).get());
}

Identity issue_identity(const Identity& authority, const Peer& member) {
  const std::string key = make_key();
  return {issue_certificate(authority, member, public_key_of(key)), key};
}

Identity issue_https_identity(const Identity& authority, const std::set<std::string>& hosts) {
  std::string names;
  for (const std::string& host : hosts) {
    const std::string name = alternative_name(host);
    names += names.empty() || name.empty() ? name : "," + name;
  }
  // A client's date may be behind.
  const Date from =
      std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now()) - 48h;
  std::string key = make_key();
  const openssl::Certificate issuer = openssl::read_certificate(authority.certificate);
  const openssl::Certificate certificate =
      draft("https", "P2HP pool", openssl::read_key(key).get(), "critical,CA:FALSE", from,
            from + certificate_lifetime);
  X509* const x509 = certificate.get();
  require(extend(x509, nullptr, NID_subject_alt_name, names) &&
              extend(x509, nullptr, NID_ext_key_usage, "serverAuth") &&
              extend(x509, issuer.get(), NID_authority_key_identifier, "keyid,issuer"),
          "cannot make a certificate");
  return {sign(x509, issuer.get(), openssl::read_key(authority.key).get()), std::move(key)};
}

Date issue_date(const std::string& certificate) {
  std::tm date{};
  require(ASN1_TIME_to_tm(X509_get0_notBefore(openssl::read_certificate(certificate).get()),
                          &date) == 1,
          "cannot read a certificate's date");
  return Date(std::chrono::seconds(::timegm(&date)));
}

bool renewal_is_due(const std::string& certificate, std::int64_t pool_clock) {
  const auto age = Date(std::chrono::seconds(pool_clock / 1000)) - issue_date(certificate);
  // The pool's clock stands still while its server sleeps, but the date that ends a certificate
  // does not. With the clock this far behind, waiting for the age would be too late.
  return age >= renewal_age || -age >= certificate_lifetime - 2 * renewal_age;
}

std::string fingerprint_of(const std::string& certificate) {
  return openssl::fingerprint(openssl::read_certificate(certificate).get());
}

Peer subject_of(X509* certificate) {
  return {role_named(subject_field(certificate, NID_organizationalUnitName)),
          subject_field(certificate, NID_commonName)};
}

void check_member_name(std::string_view name) {
  const bool plain = std::ranges::all_of(name, [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '.' || letter == '-' || letter == '_';
  });
  if (plain && !name.empty() && name.size() <= limits::member_name_bytes) return;
  throw Error(ErrorCode::invalid,
              fmt::format(R"(the name {} must have 1 to {} letters, digits, ".", "-" or "_")",
                          in_quotes(name), limits::member_name_bytes));
}

}  // namespace p2hp
