p2hp_library(p2hp_dispatcher
  SOURCES activity.cpp arrivals.cpp ballot.cpp ballot_box.cpp blame.cpp checks.cpp chronicle.cpp
          committer.cpp copies.cpp dated_warrants.cpp dispatcher.cpp domain.cpp explain.cpp fit.cpp
          gangs.cpp groups.cpp intake.cpp job_queue.cpp jury.cpp lifetimes.cpp locality.cpp
          matching.cpp odometer.cpp peeks.cpp places.cpp preemption.cpp reader.cpp recording.cpp
          result_log.cpp roll_call.cpp roster.cpp shares.cpp standings.cpp teller.cpp timing.cpp
          track.cpp withholding.cpp worker.cpp
  USES p2hp_fdtp)
target_link_libraries(p2hp_dispatcher PRIVATE p2hp_control_wire p2hp_gangs_wire)

p2hp_library(p2hp_relay
  SOURCES relay/job_secrets.cpp relay/mailbox.cpp relay/post_office.cpp relay/relay.cpp
  USES p2hp_relay_protocol)
