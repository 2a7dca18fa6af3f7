#pragma once

#include <string>

#include "fdtp/identity/certificates.hpp"
#include "fdtp/schema/jobs.pb.h"

/// Signed jobs. A signature covers all of a spec but its deadline, which a retry drops, and the
/// files that the Datapool adds for its feeds.
namespace p2hp {

/// Signs the job as the user's. The signer is that user, or a monitor.
void sign_job(wire::JobSpec& spec, const std::string& user, const Identity& signer);

/// Throws `denied`, naming the cause, unless the job, with all its files, is as `owner` or a
/// monitor signed it with a certificate from the authority (in PEM). No date takes part: a job may
/// outlast a certificate.
void verify_job(const wire::JobSpec& spec, const std::string& owner, const std::string& authority);

}  // namespace p2hp
