#include <catch2/catch.hpp>

#include <csignal>
#include <set>

#include "curl.hpp"
#include "fdtp/control/access.pb.h"
#include "fdtp/control/catalogue.hpp"
#include "tests/end_to_end/security/scene.hpp"
#include "tests/fixtures/manual.hpp"

namespace p2hp::test {
namespace {

using Catch::Contains;

struct Lab {
  Reply upload(const std::string& name, const std::string& content) const {
    write_file(pool.folder() / "upload", content);
    return curl.get("/v1/data/" + name, {"-T", "upload"});
  }

  /// Returns its id.
  std::string submit(const std::string& job) const {
    return curl.call("SubmitJob", R"({"job":)" + job + "}")["jobs"][0]["id"].dump();
  }

  Json results(const std::string& job, const std::string& more = "") const {
    curl.call("GetJobs", R"({"wait_seconds":60,"match":{"id":)" + job + "}}");
    return curl.call("GetResults", R"({"job":)" + job + more + "}")["results"];
  }

  Finished call(const std::string& text) const {
    write_file(pool.folder() / "message", text);
    return ada.p2hp({"call", "message"});
  }

  Pool pool{{"--slots", "1"}};
  Installation& ada = pool.join("user", "ada");
  Curl curl{ada};
};

TEST_CASE_METHOD(Lab, "curl uploads files, submits a job, waits, and fetches results and files") {
  const std::string large = random_bytes(3'000'000, 1);
  REQUIRE(upload("go.sh", "#!/bin/sh\ncat \"$1\"; cp large copy\n").status == 200);
  REQUIRE(upload("in/1%20text", "héllo \"wörld\"\n").json()["path"] == "in/1 text");
  REQUIRE(upload("in/2", std::string("\xff\0", 2)).status == 200);
  REQUIRE(upload("in/3", std::string(400'000, 'x') + "end").status == 200);
  REQUIRE(upload("large", large).json()["size"] == large.size());
  CHECK(curl.get("/v1/data/large").body == large);

  const std::string job =
      submit(R"({"command":["./go.sh","{}"],"each":"in/*","input":"large","output":"copy"})");
  const auto result = [&](const char* task) {
    return results(job, std::string(R"(,"match":{"task":)") + task + "}").at(0);
  };
  CHECK(result("1")["output"] == "héllo \"wörld\"\n");
  CHECK(result("2")["output_base64"] == "/wA=");
  CHECK(curl.get(result("3")["output_file"]["url"]).body.size() == 400'003);
  const std::string url = result("1")["files"][0]["url"];
  CHECK(curl.get(url).body == large);
  const Json log = curl.call("GetTaskLog", R"({"task":3,"job":)" + job + "}");
  CHECK((log["cut"] == true && log["output"].get<std::string>().ends_with("xend")));

  std::set<int> tasks;
  for (Json page = {{"cursor", 0}, {"complete", false}}; page["complete"] == false;) {
    page =
        curl.get("/v1/GetResults?limit=2&job=" + job + "&cursor=" + page["cursor"].dump()).json();
    for (const Json& each : page["results"]) CHECK(tasks.insert(each["task"].get<int>()).second);
  }
  CHECK(tasks == std::set{1, 2, 3});

  const Curl bob(pool.join("user", "bob"));
  CHECK(bob.get(url).status == 404);
  CHECK(bob.get("/v1/data/large").status == 404);
  CHECK(bob.post("/v1/GetResults", R"({"job":)" + job + "}").status == 404);
  CHECK(bob.call("RemoveJobs", R"({"all":true})")["total"] == 0);
  CHECK(Curl(pool.server()).get(url).status == 200);
  CHECK(curl.get("/v1/data/large", {"-X", "DELETE"}).status == 200);
  CHECK(curl.get("/v1/data/large").status == 404);

  for (int file = 0; file < 50; ++file)
    write_file(pool.folder() / "many" / std::to_string(file), "file " + std::to_string(file));
  ada.output_of({"data", "put", "many", "many"});
  CHECK(curl.get("/v1/data/many?path=17").body == "file 17");
}

TEST_CASE_METHOD(Lab, "the manual's session with curl works as printed") {
  const std::string script = code_block("docs/api.md", "p2hp token authority");
  Command shell = ada.command({"sh", "-ec", script});
  shell.environment["POOL"] = "https://" + curl.address;
  shell.environment["no_proxy"] = "*";
  shell.environment["PATH"] =
      fs::path(built_program("p2hp")).parent_path().string() + ":" + std::getenv("PATH");
  const Finished session = run(shell);
  CHECK(session.err.empty());
  CHECK(session.out.ends_with("A\nB\n"));
}

TEST_CASE_METHOD(Lab, "a field that a query gives twice is refused") {
  CHECK(curl.post("/v1/CancelJobs?match.id=1", "{}").status == 200);
  CHECK(curl.post("/v1/CancelJobs?match.id=1&match.id=2", "{}").status == 400);
  CHECK(curl.post("/v1/CancelJobs?match.id=1", R"({"match":{"id":2}})").status == 400);
}

TEST_CASE_METHOD(Lab, "a JobFile with steps is one job, and a repeat with its key is the same") {
  const std::string file =
      "[[step]]\r\nname = 'a'\r\ncommand = ['sh', '-c', 'echo {n} > {n}.txt']\r\n"
      "sweep = { n = '1-2' }\r\noutput = '*.txt'\r\n"
      "[[step]]\r\ninput_from = 'a'\r\ncommand = ['sh', '-c', 'cat *.txt']\r\n";
  const Json job = curl.post("/v1/jobs?key=k", file).json()["jobs"][0];
  CHECK(results(job["id"].dump())[0]["output"] == "1\n2\n");
  CHECK(curl.post("/v1/jobs?key=k", file).json()["jobs"][0]["id"] == job["id"]);
  const Json by_step = curl.get("/v1/GetJobs?match.id=" + job["steps"][0]["id"].dump()).json();
  CHECK(by_step == curl.call("GetJobs"));
  CHECK((by_step["total"] == 1 && by_step["jobs"][0]["succeeded"] == 3));
  CHECK(results(submit(R"({"command":["echo","{}"],"lines":["a b"]})"))[0]["output"] == "a b\n");
}

TEST_CASE_METHOD(Lab, "a submitted job gets nothing of the server's own files or variables") {
  const std::string secret = pool.folder() / "secret";
  write_file(secret, "s");
  upload("x", "x");
  for (const std::string& keys : std::vector<std::string>{
           R"("input":")" + secret + "\"", R"("input":"../../../../secret")", R"("each":"~/*")",
           R"("each":"**/~/*")", R"("input":"\\.\\./*")", R"("each_line":"-")",
           R"("split_fasta":"x/../..:1")", R"("check":"2","validator":")" + secret + "\""}) {
    INFO(keys);
    CHECK_THAT(curl.post("/v1/SubmitJob", R"({"job":{"command":"true",)" + keys + "}}").body,
               Contains("cannot be the name of data"));
  }
  const auto refusal = [&](const std::string& line) {
    return curl.post("/v1/jobs", "command = ['true']\n" + line).body;
  };
  CHECK_THAT(refusal("env = ['P2HP_HOME']"), Contains("has no value"));
  CHECK_THAT(refusal("software = 'x'"), Contains("cannot ship software"));
  CHECK_THAT(refusal("input = 'y'"), Contains("you have no data named"));
  CHECK_THAT(refusal("input = 'x/y'"), Contains("x/y") && !Contains(pool.folder()));
  CHECK_THAT(refusal("retrys = 1"), Contains("job_file:2") && Contains("retries"));
  CHECK(curl.call("GetJobs")["total"] == 0);
}

TEST_CASE_METHOD(Lab, "jobs are matched, acted on and explained alike in all three encodings") {
  const std::string failed =
      submit(R"({"name":"bad","retries":0,"command":["sh","-c","echo oh >&2; false"]})");
  CHECK(results(failed)[0]["failure"] == "exit status 1");
  for (const std::string name : {"a1", "a2", "b"})
    submit(R"({"command":"true","tag":"nowhere","name":")" + name + "\"}");

  const std::string xml =
      "<GetJobs order='-id' limit='1'><Job><Name>a*</Name></Job>"
      "<Field>name</Field></GetJobs>";
  CHECK(curl.post("/v1/call", xml).body ==
        "<JobList><Job><Name>a2</Name></Job><Total>2</Total></JobList>\n");
  CHECK_THAT(call(xml).out, Contains("    <Name>a2</Name>\n  </Job>\n  <Total>2</Total>"));
  const std::string why = R"({"ExplainJobs":{"match":{"state":"failed"},"fields":"failures"}})";
  const Json failures = curl.post("/v1/call", why).json()["jobs"][0]["failures"];
  CHECK(failures[0]["error_output"] == "oh\n");
  CHECK(Json::parse(call(why).out)["jobs"][0]["failures"] == failures);
  CHECK(Json::parse(ada.output_of({"why", failed, "--json"}))["failures"] == failures);
  CHECK_THAT(curl.call("ExplainJobs", R"({"match":{"name":"b"}})").dump(), Contains("nowhere"));

  CHECK(call(R"({"CancelJobs":{"match":{"name":"none"}}})").status == 0);
  CHECK(call(R"({"CancelJobs":{}})").status == 2);
  CHECK(call(R"({"CancelJobs":{"match":{"nmae":"a*"}}})").status == 2);
  CHECK(call(R"({"CancelJobs":{"all":true,"fields":"nmae"}})").status == 2);
  CHECK(curl.call("GetJobs", R"({"match":{"ended":false},"wait_seconds":1})")["total"] == 3);
  CHECK(curl.call("CancelJobs", R"({"match":{"name":"a?"},"fields":"state"})")["jobs"].dump() ==
        R"([{"state":"cancelled"},{"state":"cancelled"}])");
  CHECK(curl.call("RetryJobs", R"({"match":{"name":"a1"}})")["jobs"][0]["retried"] == 1);
  CHECK(curl.call("RemoveJobs", R"({"match":{"ended":true}})")["total"] == 2);
  CHECK(Json::parse(ada.output_of({"jobs", "--json"})).size() == 2);
}

TEST_CASE_METHOD(Lab, "a running task's log and worker are shown") {
  const std::string job = submit(R"({"command":["sh","-c","echo so far; sleep 600"]})");
  CHECK(eventually([&] {
    const Json log = curl.get("/v1/GetTaskLog?job=" + job).json();
    return log["state"] == "running" && log["output"] == "so far\n";
  }));
  CHECK(curl.get("/v1/GetWorkers?match.state=online&fields=running,trust").body ==
        "{\"workers\":[{\"running\":1,\"trust\":\"trusted\"}],\"total\":1}\n");
  const Json whole = curl.call("GetWorkers")["workers"][0];
  for (const std::string part : {"hardware", "software"}) {
    for (const auto& [name, value] : whole[part].items()) {
      if (name.starts_with("free_") || name == "load_average") continue;
      CHECK(curl.get("/v1/GetWorkers?fields=" + part + "." + name).json()["workers"][0][part] ==
            Json{{name, value}});
    }
  }
  CHECK(curl.get("/v1/GetJobs?fields=command").json()["jobs"][0]["command"] ==
        "sh -c 'echo so far; sleep 600'");
  const Json state = curl.call("GetPool");
  CHECK((state["member"] == "ada" && state["busy_slots"] == 1));
  CHECK(state["counters"]["unfinished_tasks"] == 1);
}

TEST_CASE("an action that fails for one job is undone for all") {
  Scene scene;
  scene.submit(scene.owner, scene.job(scene.owner, "true", 1, "a"));
  wire::JobSpec unfinished_list;
  unfinished_list.add_command("true");
  unfinished_list.set_listed(true);
  scene.submit(scene.owner, unfinished_list);
  const Curl owner(scene.pool.server());
  owner.call("CancelJobs", R"({"all":true})");
  CHECK_THAT(owner.post("/v1/RetryJobs", R"({"all":true})").body, Contains("job 2 was ended"));
  CHECK(owner.call("GetJobs", R"({"match":{"state":"cancelled"}})")["total"] == 2);
}

TEST_CASE_METHOD(Lab, "a token has its maker's rights at most, for as long as it lasts") {
  CHECK(curl.post("/v1/CreateInvitation", "{}").status == 403);
  CHECK(curl.post("/v1/CreateToken", "{}").status == 403);
  const Curl owner(pool.server());
  pool.add_home("bob").output_of(
      {"join", owner.call("CreateInvitation", R"({"role":"user"})")["invitations"][0]["token"],
       "--name", "bob"});
  CHECK(curl.call("GetTokens")["total"] == 1);
  CHECK(curl.call("RevokeTokens", R"({"match":{"member":"owner"}})")["total"] == 0);

  const Curl reader(ada, {"--read-only", "--name", "reader"});
  CHECK(reader.get("/v1/GetJobs").status == 200);
  CHECK(reader.post("/v1/CancelJobs", R"({"all":true})").status == 403);
  CHECK(reader.post("/v1/jobs", "command = ['true']").status == 403);
  CHECK(reader.get("/v1/data/x", {"-T", reader.authority}).status == 403);
  CHECK(reader.get("/v1/data/x", {"-X", "DELETE"}).status == 403);

  submit(R"({"command":"true","tag":"nowhere"})");
  Process poll(reader.command("/v1/GetJobs?wait_seconds=60", {"-v"}));
  REQUIRE(eventually([&] { return poll.err().find("> GET") != std::string::npos; }));
  ada.output_of({"token", "revoke", "reader"});
  CHECK(reader.get("/v1/GetJobs").status == 401);
  curl.call("CancelJobs", R"({"all":true})");
  CHECK(Curl::reply_in(poll.wait()).status == 401);

  const Curl brief(ada, {"--expires", "1s"});
  CHECK(eventually(
      [&] { return brief.get("/metrics").body.find("expired at") != std::string::npos; }));
  for (const auto& entry : fs::recursive_directory_iterator(pool.server().home())) {
    if (entry.is_regular_file() && entry.path().string().find("reserve") == std::string::npos)
      CHECK(read_file(entry.path()).find(curl.token.substr(6)) == std::string::npos);
  }
  CHECK(owner.call("RevokeMembers", R"({"match":{"name":"ada"}})")["members"][0]["revoked"] ==
        true);
  CHECK(curl.get("/v1/GetJobs").status == 401);
  CHECK(ada.p2hp({"jobs"}).status == 1);
}

TEST_CASE_METHOD(Lab, "HTTPS refuses clearly, and its certificate is only for the server's names") {
  const std::string port = curl.address.substr(curl.address.rfind(':'));
  Curl stranger = curl;
  stranger.token.clear();
  CHECK_THAT(stranger.get("/v1/GetJobs", {"-i"}).body, Contains("WWW-Authenticate: Bearer"));
  CHECK(stranger.get("/authority.pem", {"--no-alpn"}).body == read_file(curl.authority));
  CHECK(stranger.get("/v1/schema.xsd").body == ada.output_of({"call", "--schema"}) + "\n");
  stranger.address = "localhost" + port;
  CHECK(stranger.get("/", {"--connect-to", "::" + curl.address}).status == 200);
  stranger.address = "other.test" + port;
  CHECK_THAT(stranger.get("/", {"--connect-to", "::" + curl.address}).body, Contains("other.test"));
  CHECK_THAT(run({{"curl", "-q", "-s", "--noproxy", "*", "http://" + curl.address}}).out,
             Contains("https://"));

  CHECK(curl.get("/v2").status == 404);
  CHECK(curl.get("/v1/CancelJobs?all=true").status == 405);
  CHECK_THAT(curl.post("/v1/call", "<GetJobs><Jbo/></GetJobs>").body,
             Contains("<Error><Code>invalid</Code>") && Contains("Element 'Jbo'"));
  CHECK(curl.post("/v1/GetJobs", "{").json()["error"]["code"] == "invalid");
  write_file(pool.folder() / "huge", std::string(9 << 20, ' '));
  CHECK(curl.post("/v1/call", "@huge").status == 413);
  CHECK(curl.get("/v1/data/x", {"-X", "PUT", "-H", "Content-Length: 9000000000000000"}).status ==
        413);
}

TEST_CASE_METHOD(Lab, "one member's long polls are bounded, and hold nobody else up") {
  submit(R"({"command":"true","tag":"nowhere"})");
  Process polls(
      curl.command("/v1/GetJobs?wait_seconds=60&offset=[1-260]",
                   {"--parallel", "--parallel-immediate", "--parallel-max", "260", "-N"}));
  REQUIRE(eventually([&] { return polls.out().find("256 long polls") != std::string::npos; },
                     std::chrono::seconds(50)));
  CHECK(curl.call("GetJobs")["total"] == 1);
  CHECK(pool.server().output_of({"run", "--", "echo", "hi"}) == "hi");
  pool.server().node().signal(SIGTERM);
  CHECK(pool.server().node().wait(std::chrono::seconds(50)).status == 0);
}

TEST_CASE("a restore voids tokens") {
  Pool pool;
  const Curl curl(pool.server());
  pool.server().output_of({"backup", "backup"});
  pool.server().kill_node();
  Installation& heir = pool.add_home("heir");
  heir.output_of({"restore", "backup"});
  heir.start_node({"up", "--listen", curl.address});
  CHECK(curl.get("/v1/GetJobs").status == 401);
}

TEST_CASE("a private pool takes control messages") {
  const TemporaryFolder folder;
  const Installation alone(folder / "home", folder.path());
  write_file(folder / "job.json", R"({"SubmitJob":{"job":{"command":["echo","hi"]}}})");
  const Json job = Json::parse(alone.output_of({"call", "job.json"}))["jobs"][0];
  alone.output_of({"wait", job["id"].dump()});
  CHECK(alone.output_of({"get", job["id"].dump()}) == "hi");
}

TEST_CASE_METHOD(Scene, "each role may send only its own control messages, whomever it names") {
  using Names = std::set<std::string>;
  const Names users = {"CancelJobs", "CreateToken",   "ExplainJobs", "GetCounters", "GetCredit",
                       "GetDomains", "GetJobs",       "GetPool",     "GetResults",  "GetTaskLog",
                       "GetTokens",  "GetWorkers",    "RemoveJobs",  "RetryJobs",   "RevokeTokens",
                       "SubmitJob",  "GetThroughput", "GetTimelines"};
  Names owners = {"CreateInvitation", "GetInvitations", "GetMembers", "RevokeInvitations",
                  "RevokeMembers"};
  owners.insert(users.begin(), users.end());
  std::map<wire::Role, Names> allowed = {{wire::OWNER, owners},
                                         {wire::USER, users},
                                         {wire::WORKER, {"GetCredit"}},
                                         {wire::DATAPOOL, {"CheckToken"}}};
  std::vector<control::Call> calls = {{control::CheckToken::descriptor()}};
  std::ranges::copy_if(control::catalogue(), std::back_inserter(calls),
                       [&](const auto& call) { return owners.contains(call.request->name()); });
  for (const wire::Role role :
       {wire::OWNER, wire::USER, wire::WORKER, wire::DISPATCHER, wire::MONITOR, wire::DATAPOOL}) {
    const Actor sender = actor_as(role);
    Names taken;
    for (const control::Call& call : calls) {
      const wire::Message answer =
          dial(sender, call.role())
              .ask(on_behalf_of(owner.peer, enclose(*control::make(*call.request))));
      const std::string& why = answer.failure().message();
      if (!contains(why, "may not send") && !contains(why, "was not expected"))
        taken.insert(call.request->name());
    }
    INFO(role_name(role));
    CHECK(taken == allowed[role]);
  }
}

}  // namespace
}  // namespace p2hp::test
