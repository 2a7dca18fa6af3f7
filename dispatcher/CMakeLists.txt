p2hp_library(p2hp_dispatcher
  SOURCES arrivals.cpp committer.cpp dated_warrants.cpp dispatcher.cpp domain.cpp explain.cpp
          intake.cpp job_queue.cpp peeks.cpp reader.cpp result_log.cpp roll_call.cpp roster.cpp
          timing.cpp worker.cpp
          checking/ballot.cpp checking/ballot_box.cpp checking/checks.cpp checking/jury.cpp
          checking/standings.cpp checking/teller.cpp
          history/activity.cpp history/chronicle.cpp history/odometer.cpp history/recording.cpp
          history/track.cpp
          policies/blame.cpp policies/copies.cpp policies/fit.cpp policies/gangs.cpp
          policies/groups.cpp policies/lifetimes.cpp policies/locality.cpp policies/matching.cpp
          policies/places.cpp policies/preemption.cpp policies/shares.cpp policies/withholding.cpp
  USES p2hp_fdtp)
target_link_libraries(p2hp_dispatcher PRIVATE p2hp_control_wire p2hp_gangs_wire)

p2hp_library(p2hp_relay
  SOURCES relay/job_secrets.cpp relay/mailbox.cpp relay/post_office.cpp relay/relay.cpp
  USES p2hp_relay_protocol)
