#include <catch2/catch.hpp>

#include "fdtp/schema/conversions.hpp"
#include "slot.hpp"
#include "tests/fixtures/process.hpp"
#include "worker/os/resources.hpp"
#include "worker/os/software_places.hpp"
#include "worker/software/software.hpp"

namespace p2hp::test {
namespace {

/// A job's software, and the cache of a PC that has fetched it.
class Shipment {
 public:
  explicit Shipment(Slot& slot) : slot_(slot) {}

  /// Files and links go to the folder that was added last.
  void add_folder(const std::string& path, bool on_path = true) {
    folder_ = spec.add_software();
    folder_->set_path(path);
    folder_->set_on_path(on_path);
  }

  void add_file(const std::string& path, const std::string& content) {
    const Blob blob = Blob::of(content);
    *add(path, wire::File::EXECUTABLE).mutable_blob() = to_wire(blob);
    if (!fs::exists(cached(blob))) write_file(cached(blob), content);
    fs::permissions(cached(blob), fs::perms(0555));
  }

  void add_link(const std::string& path, const std::string& target) {
    add(path, wire::File::LINK).set_target(target);
  }

  /// Gives the slot a new sandbox with it, and returns how many files were fetched.
  std::size_t lay_out(const std::string& name = "software") {
    std::size_t fetched = 0;
    slot_.close();
    slot_.options().software =
        worker::lay_out_software(spec, slot_.options().isolation, preferences, slot_.home() / name,
                                 [&](std::span<const worker::WantedFile> files) {
                                   for (const auto& [blob, link, bundled] : files)
                                     fs::create_hard_link(cached(blob), link);
                                   fetched += files.size();
                                 });
    return fetched;
  }

  fs::path cached(const Blob& blob) const { return slot_.home() / "cache" / blob.digest.hex(); }

  wire::JobSpec spec;
  worker::Preferences preferences;

 private:
  wire::File& add(const std::string& path, wire::File::Kind kind) {
    wire::File& file = *folder_->add_files();
    file.set_path(path);
    file.set_kind(kind);
    return file;
  }

  Slot& slot_;
  wire::SoftwareFolder* folder_ = nullptr;
};

void write_for_all(const fs::path& root, const fs::path& path, const std::string& content) {
  write_file(root / path, content);
  for (fs::path part = path; !part.empty(); part = part.parent_path()) {
    fs::permissions(root / part, fs::perms(0755));
  }
  fs::permissions(root, fs::perms(0755));
}

}  // namespace

TEST_CASE("a folder is renamed only where a text means it") {
  const std::vector<worker::ShownFolder> folders = {{.place = "/new", .original = "/env"},
                                                    {.place = "/env/in", .original = "/env/in"}};
  CHECK(worker::relocated("/env:/env/bin -L/env/lib ${X:-/env} file:///env", folders) ==
        "/new:/new/bin -L/new/lib ${X:-/new} file:///new");
  const std::string others = "/usr/bin/env /env2 /env.d /a-b/env ./env /env/in/bin";
  CHECK(worker::relocated(others, folders) == others);
}

TEST_CASE("shipped software works wherever it was installed, and hides nothing of the task's") {
  SLOT_UNDER_EACH_SCHEME(slot);
  const std::string path = GENERATE("/home/ann/env", "/tmp/ann/env", "/var/tmp/env",
                                    "/usr/local/env", "/proc/env", "/task", "/tmp");
  CAPTURE(path);
  Shipment job(slot);
  const std::string tool =
      "#!" + path + "/bin/shell\ncat " + path + "/share/a " + path + "/share/b\n";
  job.add_folder(path);
  job.add_file("bin/sort", tool);
  job.add_file("pyvenv.cfg", "");
  job.add_link("bin/shell", "/bin/sh");
  job.add_link("share/a", "/opt/base/text");
  job.add_link("share/b", fs::path("/opt/base/text").lexically_relative(path + "/share"));
  job.add_folder("/opt/base", false);
  job.add_file("text", "base\n");
  job.add_file("bin/cat", "exit 1");
  slot.add_input("script", "#! " + path + "/bin/shell -e \necho $0 $1; false; echo on");
  job.lay_out();

  CHECK(slot.run({"sort"}).output == "base\nbase\n");
  CHECK(slot.run({"./script", "x"}).output == "./script x\n");
  CHECK(slot.run({path + "/bin/sort"}).output == "base\nbase\n");
  CHECK(slot.printed_by(
            "cat data.txt $VIRTUAL_ENV/share/a; echo a > $TMPDIR/a; test -e /proc/stat") ==
        "data\nbase\n");
  CHECK(slot.printed_by("cd $VIRTUAL_ENV; chmod 777 bin/sort || touch new || rm bin/sort || mv "
                        "$PWD $PWD.old || echo kept") == "kept\n");
  CHECK(slot.printed_by("test ! -e $TMPDIR/a && sort") == "base\nbase\n");
  CHECK(read_file(job.cached(Blob::of(tool))) == tool);
}

TEST_CASE("a job's links and paths reach nothing of the host") {
  SLOT_UNDER_EACH_SCHEME(slot);
  const TemporaryFolder host;
  write_for_all(host.path(), "secret", "secret");
  Shipment job(slot);
  job.add_folder("/opt/env");
  job.add_link("out", host.path());
  job.add_folder("/opt/env/out/inner");
  job.add_file("bin/tool", "echo inner");
  job.lay_out();
  CHECK(slot.printed_by("cat /opt/env/out/secret 2> /dev/null || tool") == "inner\n");

  job.add_link("through", host.path());
  job.add_file("through/planted", "");
  CHECK_THROWS_WITH(job.lay_out(), Catch::Contains("is both a file and a folder"));
  CHECK(std::distance(fs::directory_iterator(host.path()), {}) == 1);
}

TEST_CASE(
    "moved software keeps conda's padded strings, and scripts whose first line gets too long") {
  SLOT_UNDER_EACH_SCHEME(slot);
  const std::string store = GENERATE(std::string("with space"), std::string(225, 'x'));
  const std::string prefix = "/usr/local/env";
  const std::string padded = '\0' + prefix + "/lib" + std::string(400, '\0') + "end";
  const std::string tight = '\0' + prefix + "/lib" + std::string(100, '\0') + "end";
  Shipment job(slot);
  job.add_folder(prefix);
  job.add_file("conda-meta/history", "");
  job.add_file("padded", padded);
  job.add_file("tight", tight);
  job.add_link("bin/own-shell", "/bin/sh");
  job.add_file("bin/tool",
               "#!" + prefix + "/bin/own-shell -e\necho \"$CONDA_PREFIX\"; false; echo on");
  job.lay_out(store);

  const worker::ShownFolder shown = slot.options().software.folders.at(0);
  CHECK(slot.run({"tool"}).output == shown.place.native() + "\n");
  std::string expected = '\0' + shown.place.native() + "/lib";
  expected.resize(padded.size() - 3);
  CHECK(read_file(shown.source / "padded") == expected + "end");
  CHECK(read_file(shown.source / "tight") == tight);
}

TEST_CASE("Python uses the compiled files that were shipped") {
  SLOT_UNDER_EACH_SCHEME(slot);
  const TemporaryFolder built;
  write_file(built / "module.py", "print('compiled')");
  fs::last_write_time(built / "module.py",
                      fs::file_time_type::clock::now() - std::chrono::hours(1));
  REQUIRE(run({{"/usr/bin/python3", "-m", "py_compile", built / "module.py"}}).status == 0);
  const fs::path compiled = *fs::directory_iterator(built / "__pycache__");
  Shipment job(slot);
  job.add_folder("/opt/env");
  job.add_file("module.py", "print('a source')");
  job.add_file(compiled.lexically_relative(built.path()), read_file(compiled));
  job.lay_out();
  CHECK(slot.printed_by("PYTHONPATH=/opt/env /usr/bin/python3 -S -c 'import module'") ==
        "compiled\n");
}

TEST_CASE("the owner's copy serves if it is shared and has the listed content") {
  SLOT_UNDER_EACH_SCHEME(slot);
  const TemporaryFolder owners;
  const fs::path path = owners / "env";
  write_for_all(owners.path(), "env/bin/tool", "echo same");
  write_for_all(owners.path(), "env/extra", "extra\n");
  write_for_all(owners.path(), "other", "other\n");
  Shipment job(slot);
  job.add_folder(path);
  job.add_file("bin/tool", "echo same");
  CHECK(job.lay_out() == 1);
  CHECK(slot.printed_by("tool; cat " + path.native() + "/extra 2> /dev/null || true") == "same\n");

  job.preferences.shared_folders = {owners.path()};
  CHECK(job.lay_out() == 0);
  CHECK(slot.printed_by("tool; cd " + path.native() +
                        "; cat extra; cat ../other || touch extra || echo shut") ==
        "same\nextra\nshut\n");

  write_for_all(owners.path(), "env/bin/tool", "echo else");
  CHECK(job.lay_out() == 1);
  CHECK(slot.run({"tool"}).output == "same\n");
}

TEST_CASE("a folder that a job needs is the owner's, and only if it is shared") {
  SLOT_UNDER_EACH_SCHEME(slot);
  const TemporaryFolder owners;
  write_for_all(owners.path(), "shared/env/bin/tool", "echo owner");
  write_for_all(owners.path(), "private/file", "");
  fs::create_directory_symlink(owners / "private", owners / "shared/link");
  Shipment job(slot);
  job.add_folder(owners / "shared/env");
  job.spec.mutable_needs()->add_folders(owners / "shared/env");
  CHECK_THROWS_WITH(job.lay_out(), Catch::Contains("shares no folder"));

  job.preferences.shared_folders = {owners / "shared"};
  job.spec.mutable_needs()->add_folders(owners / "shared");
  CHECK(job.lay_out() == 0);
  CHECK(slot.run({"tool"}).output == "owner\n");
  fs::permissions(owners / "shared/env", fs::perms::none);
  CHECK_THROWS_WITH(job.lay_out(), Catch::Contains("shares no folder"));
  fs::permissions(owners / "shared/env", fs::perms(0755));
  job.spec.mutable_needs()->add_folders(owners / "shared/link");
  CHECK_THROWS_WITH(job.lay_out(), Catch::Contains("shares no folder"));
}

TEST_CASE("a needed program is looked for where tasks look") {
  CHECK(worker::tasks_have_program("sh"));
  for (const char* name : {"no-such", "", ".", "../bin/sh"})
    CHECK_FALSE(worker::tasks_have_program(name));
}

}  // namespace p2hp::test
