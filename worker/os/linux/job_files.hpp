#pragma once

#include "worker/os/linux/declared_files.hpp"

namespace p2hp::worker {

/// A task's folder as the worker sees it.
struct TaskSite {
  fs::path path;
  fs::path inputs;        ///< The job's files.
  fs::path shown_inputs;  ///< Where the task finds those.
};

/// Shows the job's files in the task's folder as real files and folders, since `tar`, `find` and
/// their kin treat links differently. Small ones are copies, which stay from task to task. Large
/// ones are mounts where the isolation has those, and else links. It runs in the worker; the
/// launcher leaves these names alone.
class JobFiles {
 public:
  /// Only plans.
  JobFiles(TaskSite site, Isolation isolation);

  const TaskSite& site() const { return site_; }

  /// The entries that the launcher is to mount.
  std::vector<std::string> mounted() const;

  /// Makes what is missing or has changed. Only while no process of a task is left. It costs one
  /// `stat` for each copy and folder.
  void mend();

  /// Gives up the mount, if there is one, in which this path lies, so that it can be written.
  void open_up(const fs::path& path);

  /// Of the regular files among them.
  const Stamps& stamps() const { return stamps_; }

 private:
  struct Budget {
    std::size_t entries = 0;
    std::uint64_t bytes = 0;
  };
  struct Node {
    enum class Kind { link, copy, folder, mount };
    std::string path;
    Kind kind = Kind::link;
    std::vector<Node> children{};
    std::array<std::int64_t, 4> version{};  ///< As it was left.
  };

  /// What is beyond the budget becomes links.
  Node plan(const fs::path& path, Budget& budget) const;
  static bool has_links(const Node& node);

  /// These say whether they have changed the folder that holds the nodes.
  bool mend_all(std::vector<Node>& nodes, bool folder_has_changed);
  bool mend_folder(Node& node);
  bool mend_file(Node& node);

  /// Nothing but zeros if the path leads nowhere.
  struct stat status_of(const std::string& path) const;

  TaskSite site_;
  Descriptor folder_;
  Budget budget_;
  Node top_{".", Node::Kind::folder};
  Stamps stamps_;
};

}  // namespace p2hp::worker
