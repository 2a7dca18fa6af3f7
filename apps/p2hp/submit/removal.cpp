#include "apps/p2hp/submit/removal.hpp"

namespace p2hp::cli {

bool remove_job_briefly(datapool::Session& session, JobId job) {
  constexpr Duration patience = 5s;
  wire::RemoveJob request;
  request.set_job(number(job));
  std::future<wire::Message> answer = session.ask(wire::DATAPOOL, wrap(request));
  return answer.wait_for(patience) == std::future_status::ready && answer.get().has_done();
}

}  // namespace p2hp::cli
