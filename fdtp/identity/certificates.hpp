#pragma once

#include <string>
#include <string_view>

#include "fdtp/schema/values.pb.h"

struct x509_st;

namespace p2hp {

/// Who is at the other end, as its certificate says.
struct Peer {
  wire::Role role = wire::STRANGER;
  std::string name;
};

/// A certificate and its private key, in PEM.
struct Identity {
  std::string certificate;
  std::string key;
};

/// A new Ed25519 private key, in PEM.
std::string make_key();

/// The 32 bytes of a private key's public half.
std::string public_key_of(const std::string& key);

/// A new pool's certificate authority.
Identity make_authority();

/// A certificate, in PEM, that binds a public key to one name and one role.
std::string issue_certificate(const Identity& authority, const Peer& member,
                              std::string_view public_key);

/// A new key with its certificate.
Identity issue_identity(const Identity& authority, const Peer& member);

std::string fingerprint_of(const std::string& certificate);

/// Reads name and role. It does not check the signature.
Peer subject_of(x509_st* certificate);

/// Throws unless the name has only letters, digits, ".", "-" and "_", and fits the limit.
void check_member_name(std::string_view name);

}  // namespace p2hp
