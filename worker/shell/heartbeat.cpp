#include "worker/shell/heartbeat.hpp"

namespace p2hp::worker {

wire::WorkerHeartbeat describe_pc(const Equipment& equipment, const Headroom& headroom,
                                  const std::string& sandbox) {
  wire::WorkerHeartbeat heartbeat;
  wire::Hardware& hardware = *heartbeat.mutable_hardware();
  hardware.set_cores(equipment.cores);
  hardware.set_memory_bytes(equipment.memory_bytes);
  hardware.set_cpu(equipment.cpu);
  hardware.set_architecture(equipment.architecture);
  hardware.mutable_cpu_features()->Add(equipment.cpu_features.begin(),
                                       equipment.cpu_features.end());
  hardware.set_free_memory_bytes(headroom.free_memory_bytes);
  hardware.set_free_disk_bytes(headroom.free_disk_bytes);
  hardware.set_load_average(headroom.load_average);

  wire::Software& software = *heartbeat.mutable_software();
  software.set_operating_system(equipment.operating_system);
  software.set_kernel(equipment.kernel);
  software.set_libc(equipment.libc);
  software.mutable_programs()->Add(equipment.programs.begin(), equipment.programs.end());
  software.set_version(P2HP_VERSION);
  software.set_sandbox(sandbox);
  return heartbeat;
}

}  // namespace p2hp::worker
