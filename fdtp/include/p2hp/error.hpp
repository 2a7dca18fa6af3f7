#pragma once

#include <stdexcept>
#include <string>

namespace p2hp {

/// What kind of thing went wrong. The numbers are part of the wire format.
enum class ErrorCode {
  failed = 0,       ///< The work itself failed, or the operating system refused it.
  invalid = 1,      ///< Wrong usage or input.
  not_found = 2,    ///< No such job, name or file.
  denied = 3,       ///< The certificate, invitation or role does not allow it.
  unavailable = 4,  ///< A peer cannot be reached; the outcome of a request is unknown.
  stale = 5,        ///< The lease or epoch that was presented has been superseded.
  corrupt = 6,      ///< Bytes do not match their digest or format.
  protocol = 7,     ///< The peer does not follow FDTP, or speaks another version of it.
};

/// The one exception that P2HP throws. `what()` names the cause and, if there is one, the next
/// step.
class Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message) : std::runtime_error(message), code_(code) {}

  ErrorCode code() const noexcept { return code_; }

  /// Whether the same request can succeed later, unchanged.
  bool retryable() const noexcept { return code_ == ErrorCode::unavailable; }

  /// The exit status of a command that ends with this error: 2 for wrong usage or input, else 1.
  int exit_status() const noexcept {
    return code_ == ErrorCode::invalid || code_ == ErrorCode::not_found ? 2 : 1;
  }

 private:
  ErrorCode code_;
};

}  // namespace p2hp
