#include "worker/os/linux/minimal_root.hpp"

#include <fcntl.h>
#include <sys/mount.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "worker/os/linux/system_files.hpp"

// The root is built in the current folder, so relative paths here are paths in the new root.

namespace p2hp::worker {
namespace {

void mount_new(const char* type, const char* place, unsigned long flags, const char* options) {
  checked(::mount(type, place, type, flags | MS_NOSUID | MS_NODEV, options),
          std::string("cannot mount ") + type);
}

void bind(const fs::path& source, const fs::path& place) {
  checked(::mount(source.c_str(), place.c_str(), nullptr, MS_BIND | MS_REC, nullptr),
          "cannot mount /" + place.string());
}

void bind(const Descriptor& folder, const fs::path& place) {
  bind("/proc/self/fd/" + std::to_string(folder.get()), place);
}

/// Applies to the mounts below `place` too.
void restrict_mounts(const char* place, std::uint64_t restrictions) {
  mount_attr attributes{.attr_set = restrictions};
  checked(
      ::syscall(SYS_mount_setattr, AT_FDCWD, place, AT_RECURSIVE, &attributes, sizeof attributes),
      "cannot restrict the sandbox's mounts");
}

void create_file(const fs::path& path, std::string_view content) {
  write_all(open_file(path, O_WRONLY | O_CREAT | O_EXCL, 0644).get(), content);
}

/// Shows a file, folder or link of the host at the same path.
void share(const fs::path& source) {
  const fs::path place = source.relative_path();
  if (place.has_parent_path()) fs::create_directories(place.parent_path());
  const fs::file_status status = fs::symlink_status(source);
  if (fs::is_symlink(status)) {
    fs::copy_symlink(source, place);
    return;
  }
  if (fs::is_directory(status)) {
    fs::create_directory(place);
  } else {
    create_file(place, "");
  }
  bind(source, place);
}

void create_skeleton() {
  for (const char* folder : {"dev", "dev/shm", "etc", "inputs", "proc", "task", "tmp", "var"}) {
    fs::create_directory(folder);
  }
  fs::create_symlink("/proc/self/fd", "dev/fd");
  fs::create_symlink("/proc/self/fd/0", "dev/stdin");
  fs::create_symlink("/proc/self/fd/1", "dev/stdout");
  fs::create_symlink("/proc/self/fd/2", "dev/stderr");
  fs::create_symlink("/tmp", "var/tmp");
}

void create_name_tables(Account account, std::string_view host_name) {
  const std::string user = std::to_string(account.user);
  const std::string group = std::to_string(account.group);
  create_file("etc/passwd", "task:x:" + user + ":" + group + ":P2HP task:/task:/bin/sh\n" +
                                "nobody:x:65534:65534:nobody:/:/bin/false\n");
  create_file("etc/group", "task:x:" + group + ":\nnogroup:x:65534:\n");
  create_file("etc/hosts", "127.0.0.1 localhost " + std::string(host_name) + "\n::1 localhost\n");
  create_file("etc/nsswitch.conf", "passwd: files\ngroup: files\nhosts: files\n");
}

void pivot_to_current_folder() {
  // The old root ends up stacked on the new one, from where it can be taken off.
  checked(::syscall(SYS_pivot_root, ".", "."), "cannot enter the sandbox's root");
  checked(::umount2(".", MNT_DETACH), "cannot let go of the host's root");
  checked(::chdir("/"), "cannot enter the sandbox's root");
}

}  // namespace

MinimalRoot::MinimalRoot(const FolderPaths& host_folders)
    : task_(open_file(host_folders.task, O_PATH | O_DIRECTORY)),
      temporary_(open_file(host_folders.temporary, O_PATH | O_DIRECTORY)),
      inputs_(open_file(host_folders.inputs, O_PATH | O_DIRECTORY)) {}

FolderPaths MinimalRoot::enter(Account account, std::string_view host_name) const {
  checked(::mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr),
          "cannot detach from the host's mounts");
  // Any folder would do as the building site: the mount shows in this namespace alone.
  mount_new("tmpfs", "/tmp", 0, "mode=0755");
  checked(::chdir("/tmp"), "cannot enter the sandbox's root");

  create_skeleton();
  create_name_tables(account, host_name);
  for (const fs::path& path : system_files()) share(path);
  for (const char* device : harmless_devices) share(device);
  bind(inputs_, "inputs");
  restrict_mounts(".", MOUNT_ATTR_RDONLY | MOUNT_ATTR_NOSUID);

  bind(task_, "task");
  bind(temporary_, "tmp");
  mount_new("tmpfs", "dev/shm", 0, "mode=0700");
  mount_new("proc", "proc", MS_NOEXEC, nullptr);
  pivot_to_current_folder();
  return {"/task", "/tmp", "/dev/shm", "/inputs"};
}

}  // namespace p2hp::worker
