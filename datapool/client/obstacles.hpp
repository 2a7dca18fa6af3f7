#pragma once

#include <optional>
#include <string>

#include "fdtp/schema/inquiry.pb.h"

/// What keeps a job from running. Does no I/O. All text is safe to show.
namespace p2hp::datapool {

/// "it needs 64 cores, and the most that any PC has is 8"
std::string obstacle_text(const wire::Explanation::Obstacle& obstacle, std::uint32_t workers);

/// The same, with the next step.
std::string with_remedy(const wire::Explanation::Obstacle& obstacle, std::uint32_t workers);

/// Whether it is about to change: PCs still look for a program, or it has none of those expected.
bool is_unsettled(const wire::Explanation& explanation, bool expects_workers);

/// If there are workers and none can run the job, or they cannot check it: the needs that are not
/// met, with the next step.
std::optional<std::string> unmet_needs(const wire::Explanation& explanation);

/// Of a job with unmet needs: whether they are those of its checks.
bool lacks_only_checks(const wire::Explanation& explanation);

/// Whether the only PCs that might run it are resting.
bool waits_for_owners(const wire::Explanation& explanation);

/// "2 PCs rest because each is in use or paused; ..."
std::string resting_text(const wire::Explanation& explanation);

}  // namespace p2hp::datapool
